//! Draws viewports with wgpu: offscreen while egui prepares its frame, and only if anything changed.

use std::collections::HashMap;

use eframe::egui_wgpu::{CallbackResources, CallbackTrait, RenderState, ScreenDescriptor};
use nalgebra::{Matrix4, Vector3, Vector4};
use wgpu::util::{BufferInitDescriptor, DeviceExt, TextureDataOrder};

use super::scene::{Geometry, Item, Material, Texture, Vertex};
use crate::app::shared::{Shared, SharedId};

const COLOUR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
const SAMPLES: u32 = 4;
/// What has not been used by this many draws is given back.
const KEPT_FOR: u64 = 64;

/// One viewport's contents in one frame.
#[derive(Clone, PartialEq)]
pub struct Frame {
    pub id: egui::Id,
    /// In pixels.
    pub size: [f32; 2],
    pub clip_from_world: Matrix4<f32>,
    /// Right, up, and the eye's place.
    pub camera: [Vector3<f32>; 3],
    pub section: Vector4<f32>,
    pub items: Vec<Item>,
}

/// Things on the GPU, each with the draw that last used it.
struct Cache<K, T>(HashMap<K, (T, u64)>);

impl<K: std::hash::Hash + Eq, T> Cache<K, T> {
    fn get(&mut self, key: K, now: u64, make: impl FnOnce() -> T) -> &mut T {
        self.0.retain(|_, (_, used)| *used + KEPT_FOR > now);
        let (value, used) = self.0.entry(key).or_insert_with(|| (make(), now));
        *used = now;
        value
    }
}

struct Target {
    size: [u32; 2],
    /// Multisampled colour, depth, and the resolved picture.
    views: [wgpu::TextureView; 3],
    blit: wgpu::BindGroup,
    rendered_frame: Option<Frame>,
}

struct Gpu {
    layout: wgpu::BindGroupLayout,
    /// Opaque surfaces, clear surfaces, volumes.
    pipelines: [wgpu::RenderPipeline; 3],
    blit: wgpu::RenderPipeline,
    sampler: wgpu::Sampler,
    /// What is bound where an item has no picture, and no field.
    blanks: [Shared<Texture>; 2],
    buffers: Cache<SharedId, [wgpu::Buffer; 2]>,
    textures: Cache<SharedId, wgpu::TextureView>,
    targets: Cache<egui::Id, Target>,
    draws: u64,
}

/// Makes the pipelines, once.
pub fn install(state: &RenderState) {
    let device = &state.device;
    // The default handler panics.
    device.on_uncaptured_error(std::sync::Arc::new(|error| tracing::error!(%error, "the GPU reported an error")));
    let texture = |view_dimension| wgpu::BindingType::Texture {
        sample_type: Default::default(),
        view_dimension,
        multisampled: false,
    };
    let kinds = [
        wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        },
        texture(wgpu::TextureViewDimension::D2),
        texture(wgpu::TextureViewDimension::D3),
        wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
    ];
    let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
    let entries: Vec<_> = (0..)
        .zip(kinds)
        .map(|(binding, ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None })
        .collect();
    let layout =
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some("item"), entries: &entries });
    let scene_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(&layout)],
        ..Default::default()
    });
    let scene = device.create_shader_module(wgpu::include_wgsl!("../../../shaders/scene.wgsl"));
    let blit = device.create_shader_module(wgpu::include_wgsl!("../../../shaders/blit.wgsl"));

    let attributes = wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x2];
    let buffers = [Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<Vertex>() as u64,
        step_mode: Default::default(),
        attributes: &attributes,
    })];
    // `solid` is whether a scene's pipeline writes depth; the blit has none.
    let pipeline = |module, [vertex, fragment]: [&str; 2], solid: Option<bool>| {
        let format = if solid.is_some() { COLOUR } else { state.target_format };
        let targets = [Some(wgpu::ColorTargetState {
            blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
            ..format.into()
        })];
        let buffers = if solid.is_some() { &buffers[..] } else { &[] };
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(fragment),
            layout: solid.map(|_| &scene_layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(vertex),
                buffers,
                compilation_options: Default::default(),
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(fragment),
                targets: &targets,
                compilation_options: Default::default(),
            }),
            primitive: Default::default(),
            depth_stencil: solid.map(|solid| wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(solid),
                depth_compare: Some(wgpu::CompareFunction::LessEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: solid.map_or(1, |_| SAMPLES), ..Default::default() },
            multiview_mask: None,
            cache: None,
        })
    };
    let linear = wgpu::FilterMode::Linear;
    let gpu = Gpu {
        pipelines: [("surface", true), ("surface", false), ("volume", false)]
            .map(|(entry, solid)| pipeline(&scene, ["place", entry], Some(solid))),
        blit: pipeline(&blit, ["cover", "copy"], None),
        layout,
        sampler: device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: linear,
            min_filter: linear,
            ..Default::default()
        }),
        blanks: [Texture::from_pixels(1, vec![[0; 4]]), Texture::from_voxels(2, vec![0; 8])],
        buffers: Cache(HashMap::new()),
        textures: Cache(HashMap::new()),
        targets: Cache(HashMap::new()),
        draws: 0,
    };
    state.renderer.write().callback_resources.insert(gpu);
}

fn texture(
    size: [u32; 3],
    format: wgpu::TextureFormat,
    sample_count: u32,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    let dimension = if size[2] > 1 { wgpu::TextureDimension::D3 } else { wgpu::TextureDimension::D2 };
    let size = wgpu::Extent3d { width: size[0], height: size[1], depth_or_array_layers: size[2] };
    wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count,
        dimension,
        format,
        usage,
        view_formats: &[],
    }
}

fn bind<const N: usize>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: [wgpu::BindingResource; N],
) -> wgpu::BindGroup {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

fn buffer(device: &wgpu::Device, contents: &[u8], usage: wgpu::BufferUsages) -> wgpu::Buffer {
    device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
}

impl Gpu {
    fn target(&mut self, device: &wgpu::Device, id: egui::Id, size: [u32; 2]) -> &mut Target {
        let make = || {
            let (drawn, read) = (wgpu::TextureUsages::RENDER_ATTACHMENT, wgpu::TextureUsages::TEXTURE_BINDING);
            let views = [(COLOUR, SAMPLES, drawn), (DEPTH, SAMPLES, drawn), (COLOUR, 1, drawn | read)].map(
                |(format, samples, usage)| {
                    device
                        .create_texture(&texture([size[0], size[1], 1], format, samples, usage))
                        .create_view(&Default::default())
                },
            );
            let resources =
                [wgpu::BindingResource::TextureView(&views[2]), wgpu::BindingResource::Sampler(&self.sampler)];
            Target {
                size,
                blit: bind(device, &self.blit.get_bind_group_layout(0), resources),
                views,
                rendered_frame: None,
            }
        };
        let target = self.targets.get(id, self.draws, make);
        if target.size != size {
            *target = make();
        }
        target
    }

    fn view(&mut self, device: &wgpu::Device, queue: &wgpu::Queue, picture: &Shared<Texture>) -> wgpu::TextureView {
        let upload = || {
            let format = if picture.size[2] > 1 { wgpu::TextureFormat::R8Unorm } else { COLOUR };
            let descriptor = texture(picture.size, format, 1, wgpu::TextureUsages::TEXTURE_BINDING);
            device
                .create_texture_with_data(queue, &descriptor, TextureDataOrder::default(), &picture.bytes)
                .create_view(&Default::default())
        };
        self.textures.get(picture.get_id(), self.draws, upload).clone()
    }

    fn draw(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        pass: &mut wgpu::RenderPass,
        frame: &Frame,
        item: &Item,
    ) {
        let [blank, no_field] = self.blanks.clone();
        let (style, picture, field, level) = match &item.material {
            Material::Plain => (0.0, &blank, &no_field, 0.0),
            Material::Palette(picture) => (1.0, picture, &no_field, 0.0),
            Material::Globe(picture) => (2.0, picture, &no_field, 0.0),
            Material::Tiles(picture) => (3.0, picture, &no_field, 0.0),
            Material::Volume { field, palette, threshold } => (4.0, palette, field, *threshold),
        };
        let mut numbers = [frame.clip_from_world.as_slice(), item.world_from_model.cast().as_slice()].concat();
        numbers.extend(frame.camera.iter().flat_map(|vector| [vector.x, vector.y, vector.z, 0.0]));
        numbers.extend(item.color.map(|channel| f32::from(channel) / 255.0).into_iter().chain([item.opacity]));
        let orientation = item.geometry.orientation * item.world_from_model.determinant().signum() as f32;
        numbers.extend(frame.section.iter().chain(&[style, level, orientation, 0.0]));
        let uniform = buffer(device, bytemuck::cast_slice(&numbers), wgpu::BufferUsages::UNIFORM);
        let [picture, field] = [picture, field].map(|picture| self.view(device, queue, picture));
        let [picture, field] = [&picture, &field].map(wgpu::BindingResource::TextureView);
        let group = bind(
            device,
            &self.layout,
            [uniform.as_entire_binding(), picture, field, wgpu::BindingResource::Sampler(&self.sampler)],
        );

        let Geometry { vertices, indices, .. } = &*item.geometry;
        let [vertex_buffer, index_buffer] = self.buffers.get(item.geometry.get_id(), self.draws, || {
            [
                buffer(device, bytemuck::cast_slice(vertices), wgpu::BufferUsages::VERTEX),
                buffer(device, bytemuck::cast_slice(indices), wgpu::BufferUsages::INDEX),
            ]
        });
        pass.set_pipeline(match item.material {
            Material::Volume { .. } => &self.pipelines[2],
            Material::Tiles(_) => &self.pipelines[1],
            _ => &self.pipelines[usize::from(item.opacity < 1.0)],
        });
        pass.set_bind_group(0, &group, &[]);
        pass.set_vertex_buffer(0, vertex_buffer.slice(..));
        pass.set_index_buffer(index_buffer.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(0..indices.len() as u32, 0, 0..1);
    }
}

impl CallbackTrait for Frame {
    fn prepare(
        &self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        _: &ScreenDescriptor,
        encoder: &mut wgpu::CommandEncoder,
        resources: &mut CallbackResources,
    ) -> Vec<wgpu::CommandBuffer> {
        let Some(gpu) = resources.get_mut::<Gpu>() else { return Vec::new() };
        let size = self.size.map(|side| (side as u32).clamp(1, device.limits().max_texture_dimension_2d));
        let target = gpu.target(device, self.id, size);
        if target.rendered_frame.as_ref() == Some(self) {
            return Vec::new();
        }
        target.rendered_frame = Some(self.clone());
        let [colour, depth, resolved] = target.views.clone();
        let store = wgpu::StoreOp::Discard;
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &colour,
                depth_slice: None,
                resolve_target: Some(&resolved),
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT), store },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        gpu.draws += 1;
        self.items
            .iter()
            .filter(|item| !item.geometry.indices.is_empty())
            .for_each(|item| gpu.draw(device, queue, &mut pass, self, item));
        Vec::new()
    }

    fn paint(&self, _: egui::PaintCallbackInfo, pass: &mut wgpu::RenderPass<'static>, resources: &CallbackResources) {
        if let Some(gpu) = resources.get::<Gpu>()
            && let Some((target, _)) = gpu.targets.0.get(&self.id)
        {
            pass.set_pipeline(&gpu.blit);
            pass.set_bind_group(0, &target.blit, &[]);
            pass.draw(0..3, 0..1);
        }
    }
}
