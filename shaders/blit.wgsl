// Copies a viewport's finished picture into the window.

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var picture_sampler: sampler;

struct Varying {
    @builtin(position) clip: vec4<f32>,
    @location(0) uv: vec2<f32>,
}

// One triangle that covers the viewport.
@vertex
fn cover(@builtin(vertex_index) corner: u32) -> Varying {
    let uv = vec2(f32(corner & 1u), f32(corner >> 1u)) * 2.0;
    return Varying(vec4(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0), uv);
}

@fragment
fn copy(in: Varying) -> @location(0) vec4<f32> {
    return textureSample(picture, picture_sampler, in.uv);
}
