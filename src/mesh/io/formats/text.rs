//! Words, lines and numbers of the text formats, as exporters and editors really write them.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::mesh::cause::Cause;

/// The file as text: UTF-8 unless a byte order mark says otherwise.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A cursor over the words of a text. `#` starts a comment, and a line that ends in `\` goes on.
pub struct Words<'a> {
    text: &'a [u8],
    at: usize,
}

fn ends_line(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

impl<'a> Words<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0 }
    }

    /// What has not been read yet.
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    /// Passes over bytes of [`Self::rest`].
    pub fn advance(&mut self, bytes: usize) {
        self.at += bytes;
    }

    /// Moves to the next word of this line, and says whether there is one.
    #[inline(always)]
    fn seek(&mut self) -> bool {
        loop {
            match *self.rest() {
                [] | [b'\n' | b'\r' | b'#', ..] => return false,
                [b'\\', ref after @ ..]
                    if let Some(end) = after.iter().position(|&b| b != b' ' && b != b'\t')
                        && ends_line(after[end]) =>
                {
                    self.at += 2 + end + usize::from(after[end..].starts_with(b"\r\n"));
                }
                [0..=b' ', ..] => self.at += 1,
                // The no-break space of text that came through a web page.
                [0xc2, 0xa0, ..] => self.at += 2,
                _ => return true,
            }
        }
    }

    /// The next word of this line.
    #[inline(always)]
    pub fn word(&mut self) -> Option<&'a [u8]> {
        self.seek().then(|| {
            let rest = self.rest();
            let length =
                1 + rest[1..].iter().position(|&b| b <= b' ' || b == b'#' || b == 0xc2).unwrap_or(rest.len() - 1);
            self.at += length;
            &rest[..length]
        })
    }

    /// Moves to the end of this line.
    #[inline(always)]
    pub fn skip_line(&mut self) {
        if self.rest().first().is_some_and(|&byte| !ends_line(byte)) {
            self.at += memchr::memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest().len());
        }
    }

    /// Moves to the next word of this or a later line, and says whether there is one.
    #[inline(always)]
    pub fn seek_any(&mut self) -> bool {
        while !self.seek() {
            self.skip_line();
            if self.rest().is_empty() {
                return false;
            }
            self.at += 1;
        }
        true
    }

    /// The next word of this or a later line.
    #[inline(always)]
    pub fn any_word(&mut self) -> Option<&'a [u8]> {
        self.seek_any().then(|| self.word())?
    }

    /// The same, and quicker if it is one of those expected.
    #[inline(always)]
    pub fn likely_word<const N: usize>(&mut self, expected: [&'a [u8]; N]) -> Option<&'a [u8]> {
        self.seek_any();
        for word in expected {
            if let Some([0..=b' ', ..]) = self.rest().strip_prefix(word) {
                self.at += word.len();
                return Some(word);
            }
        }
        self.word()
    }

    /// The next word of this line, as a number.
    #[inline(always)]
    pub fn number(&mut self) -> Result<f64, Cause> {
        if self.seek()
            && let Ok((value, length)) = fast_float2::parse_partial(self.rest())
            && self.rest().get(length).is_none_or(|&byte| byte <= b' ')
        {
            self.at += length;
            return Ok(value);
        }
        self.unusual_number()
    }

    /// Decimal commas, commas between numbers, Fortran's exponents and the typographic minus.
    #[cold]
    fn unusual_number(&mut self) -> Result<f64, Cause> {
        let word = self.word().ok_or_else(|| self.fault("a number is missing"))?;
        let plain = word.trim_end_with(|c| c == ',' || c == ';').replace(",", ".").replace("−", "-");
        let plain = plain.to_ascii_lowercase().replace("d", "e");
        fast_float2::parse(plain).map_err(|_| self.fault(&format!("`{}` is not a number", shortened(word))))
    }

    /// The next three numbers of this line.
    #[inline(always)]
    pub fn point(&mut self) -> Result<[f64; 3], Cause> {
        Ok([self.number()?, self.number()?, self.number()?])
    }

    /// The next word of this or a later line, as a count or an index.
    #[inline(always)]
    pub fn whole_number(&mut self) -> Result<u32, Cause> {
        self.seek_any();
        let value = self.number()?;
        whole(value).ok_or_else(|| self.fault(&format!("{value} is out of range for a count or an index")))
    }

    /// An error at the cursor. At the very end of the text, the likely cause is a cut.
    #[cold]
    pub fn fault(&self, what: &str) -> Cause {
        let before = &self.text[..self.at];
        let line = 1 + before.find_iter("\n").count().max(before.find_iter("\r").count());
        if self.rest().is_empty() {
            Cause::CutShort(format!("in the middle of line {line}"))
        } else {
            Cause::Damaged(format!("on line {line}, {what}"))
        }
    }
}

/// A number that is a count or an index.
#[inline(always)]
pub fn whole(value: f64) -> Option<u32> {
    (f64::from(value as u32) == value).then_some(value as u32)
}

/// A word of the file, short enough for a message.
pub fn shortened(word: &[u8]) -> Cow<'_, str> {
    word[..word.len().min(32)].to_str_lossy()
}
