// Draws one item of a viewport: a mesh, a globe, the sphere of views, or a volume.

struct Item {
    clip_from_world: mat4x4<f32>,
    world_from_model: mat4x4<f32>,
    // The camera's axes and its place.
    right: vec4<f32>,
    up: vec4<f32>,
    eye: vec4<f32>,
    colour: vec4<f32>,
    // What lies on the positive side of this plane is cut away.
    section: vec4<f32>,
    // x: how the item is painted. y: for a volume, the level below which it is clear.
    // z: 1 if front faces point outwards, -1 if inwards, and 0 if the surface is open.
    style: vec4<f32>,
}

const PLAIN = 0u;
const PALETTE = 1u;
const GLOBE = 2u;
const TILES = 3u;
const PI = 3.14159265;

@group(0) @binding(0) var<uniform> item: Item;
@group(0) @binding(1) var picture: texture_2d<f32>;
@group(0) @binding(2) var field: texture_3d<f32>;
@group(0) @binding(3) var smooth_sampler: sampler;

struct Varying {
    @builtin(position) clip: vec4<f32>,
    @location(0) world: vec3<f32>,
    @location(1) model: vec3<f32>,
    @location(2) uv: vec2<f32>,
}

@vertex
fn place(@location(0) position: vec3<f32>, @location(1) uv: vec2<f32>) -> Varying {
    let world = item.world_from_model * vec4(position, 1.0);
    return Varying(item.clip_from_world * world, world.xyz, position, uv);
}

// Lights that move with the camera. The normal is turned to the viewer, so winding cannot matter.
fn lit(colour: vec3<f32>, facing: vec3<f32>, toward: vec3<f32>) -> vec3<f32> {
    let normal = faceForward(facing, -toward, facing);
    let key = normalize(0.72 * toward - 0.42 * item.right.xyz + 0.58 * item.up.xyz);
    let fill = normalize(0.45 * toward + 0.85 * item.right.xyz - 0.15 * item.up.xyz);
    let light = 0.25 + 0.07 * normal.z + 0.68 * max(dot(normal, key), 0.0) + 0.2 * max(dot(normal, fill), 0.0);
    return colour * light + 0.1 * pow(max(dot(normal, normalize(key + toward)), 0.0), 36.0);
}

@fragment
fn surface(in: Varying, @builtin(front_facing) is_front: bool) -> @location(0) vec4<f32> {
    let normal = normalize(cross(normalize(dpdx(in.world)), normalize(dpdy(in.world))));
    let toward = normalize(item.eye.xyz - in.world);
    let beyond = dot(vec4(in.world, 1.0), item.section);
    let rim = beyond > -1.6 * fwidth(beyond);
    if beyond > 0.0 {
        discard;
    }
    let painted = textureSampleLevel(picture, smooth_sampler, in.uv, 0.0).rgb;
    var colour = item.colour;
    switch u32(item.style.x) {
        case PALETTE: {
            // Half lit, so that a colour still reads as its value.
            colour = vec4(mix(painted, lit(painted, normal, toward), 0.7), colour.a);
        }
        case GLOBE: {
            let size = vec2<f32>(textureDimensions(picture));
            let point = normalize(in.model);
            let uv = vec2(fract(atan2(point.y, point.x) / (2.0 * PI) + 0.5 / size.x), min(acos(point.z) / PI, 0.9999));
            let shade = 0.62 + 0.38 * sqrt(abs(dot(normalize(in.world), toward)));
            colour = vec4(textureLoad(picture, vec2<u32>(uv * size), 0).rgb * shade, 1.0);
        }
        case TILES: {
            // Views at the back are faint, and those straight in front let the model show through.
            let facing = dot(normalize(in.world), normalize(item.eye.xyz));
            let presence = mix(0.16, 1.0, smoothstep(-0.1, 0.35, facing)) * mix(1.0, 0.3, smoothstep(0.8, 0.95, facing));
            let covered = smoothstep(0.08, 0.3, painted.r);
            colour = vec4(colour.rgb * mix(0.55, 0.45 + 0.65 * painted.r, covered), presence * mix(0.16, 1.0, covered));
        }
        default: {
            colour = vec4(lit(colour.rgb, normal, toward), colour.a);
        }
    }
    // The inside of a closed surface is visible only through the section, so it is painted as a cap in that plane.
    if item.style.z * select(-1.0, 1.0, is_front) < 0.0 && any(item.section.xyz != vec3(0.0)) {
        let ray = in.world - item.eye.xyz;
        let on_plane = in.world - ray * beyond / dot(ray, item.section.xyz);
        let hatch = step(fract(dot(on_plane, vec3(17.0, 23.0, 29.0))), 0.16);
        let base = select(item.colour.rgb, vec3(0.62), u32(item.style.x) == PALETTE);
        colour = vec4(base * mix(0.72, 0.5, hatch), colour.a);
    }
    if rim {
        colour = vec4(mix(colour.rgb, vec3(1.0), 0.75), 1.0);
    }
    return vec4(colour.rgb * colour.a, colour.a);
}

// Marches through the unit ball from the point of its surface that faces the viewer.
@fragment
fn volume(in: Varying) -> @location(0) vec4<f32> {
    let ray = normalize(in.world - item.eye.xyz);
    let chord = -2.0 * dot(in.world, ray);
    if chord <= 0.0 {
        discard;
    }
    let stride = 1.0 / 48.0;
    var sum = vec4(0.0);
    // Neighbouring pixels start at different depths, which turns bands into fine grain.
    var along = stride * fract(52.98 * fract(dot(in.clip.xy, vec2(0.0671, 0.00584))));
    for (; along < chord && sum.a < 0.98; along += stride) {
        let value = textureSampleLevel(field, smooth_sampler, 0.5 + 0.5 * (in.world + along * ray), 0.0).r;
        let above = (value - item.style.y) / (1.0 - item.style.y);
        if above > 0.0 {
            let opacity = 1.0 - exp(-stride * (7.0 * above + 60.0 * pow(above, 3.0)));
            sum += (1.0 - sum.a) * opacity * vec4(textureSampleLevel(picture, smooth_sampler, vec2(value, 0.5), 0.0).rgb, 1.0);
        }
    }
    return sum;
}
