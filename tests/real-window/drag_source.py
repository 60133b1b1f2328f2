"""A small window at the top left of the screen from which one file or folder can be dragged."""

import sys
from pathlib import Path

import gi

gi.require_versions({"Gdk": "3.0", "Gtk": "3.0"})
from gi.repository import Gdk, Gtk  # noqa: E402


def offer(_widget: Gtk.Widget, _context: Gdk.DragContext, data: Gtk.SelectionData, _info: int, _time: int) -> None:
    data.set_uris([Path(sys.argv[1]).resolve().as_uri()])


window = Gtk.Window(title="drag source", default_width=80, default_height=40)
button = Gtk.Button(label="drag")
button.drag_source_set(Gdk.ModifierType.BUTTON1_MASK, None, Gdk.DragAction.COPY)
button.drag_source_add_uri_targets()
button.connect("drag-data-get", offer)
window.add(button)
window.move(0, 0)
window.show_all()
Gtk.main()
