//! Proof that every submission ran.
//!
//! wgpu takes a Metal command buffer that failed, and the fence of a DirectX device that was
//! removed, for work done. It also spreads one submission over several command buffers: the
//! writes, the copies and the launches. So a submission's number goes through all three.

use std::cell::Cell;

use wgpu::{Buffer, BufferUsages};

use crate::shaders::RECEIPT;

pub(crate) struct Receipts {
    /// The number of the last submission.
    serial: Cell<u32>,
    written: Buffer,
    /// See `receipt.wgsl`.
    receipt: Buffer,
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
}

impl Receipts {
    pub(crate) fn new(device: &wgpu::Device) -> Self {
        let [written, receipt] = [4, 8].map(|size| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage: BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST,
                mapped_at_creation: false,
            })
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &RECEIPT.compile(device),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry {
                binding: 6,
                resource: receipt.as_entire_binding(),
            }],
        });
        Self {
            serial: Cell::new(0),
            written,
            receipt,
            pipeline,
            bindings,
        }
    }

    /// Numbers a submission, after its writes and its copies.
    pub(crate) fn issue(&self, queue: &wgpu::Queue, encoder: &mut wgpu::CommandEncoder) {
        self.serial.update(|serial| serial.wrapping_add(1));
        queue.write_buffer(&self.written, 0, bytemuck::bytes_of(&self.serial.get()));
        encoder.copy_buffer_to_buffer(&self.written, 0, &self.receipt, 0, 4);
    }

    /// After its launches.
    pub(crate) fn sign(&self, pass: &mut wgpu::ComputePass<'_>) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.dispatch_workgroups(1, 1, 1);
    }

    /// Copies four bytes for [`accepts`](Self::accepts).
    pub(crate) fn show(&self, encoder: &mut wgpu::CommandEncoder, to: &Buffer, offset: u64) {
        encoder.copy_buffer_to_buffer(&self.receipt, 4, to, offset, 4);
    }

    /// Whether every submission so far ran to its end.
    pub(crate) fn accepts(&self, shown: &[u8]) -> bool {
        shown == bytemuck::bytes_of(&self.serial.get())
    }
}
