//! The device, its memory, and what can go wrong with them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock, mpsc};

use bytemuck::Pod;
use wgpu::{BufferUsages, CommandEncoder, ComputePass};

use crate::receipt::Receipts;

/// A cause, in words.
pub(crate) type Result<T = ()> = std::result::Result<T, String>;

/// No element of a bound array is larger, and an array needs room for one.
const LEAST_BUFFER: u64 = 64;
/// Stands for anything larger, since a shader need not know infinities.
const LARGEST: f64 = 1e30;

/// `value` as a finite f32.
pub(crate) fn saturate(value: f64) -> f32 {
    value.clamp(-LARGEST, LARGEST) as f32
}

pub(crate) struct Device {
    pub(crate) handle: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) name: String,
    pub(crate) is_software: bool,
    largest_buffer: u64,
    receipts: Receipts,
    /// The first thing that went wrong. wgpu reports it late, and what follows is a consequence.
    fault: Arc<OnceLock<String>>,
}

impl Device {
    /// The fastest adapter, with no optional feature, and buffers of at most `largest_buffer` bytes.
    pub(crate) fn open(largest_buffer: u64) -> Result<Self> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::from_env()
                .unwrap_or(wgpu::PowerPreference::HighPerformance),
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options)).map_err(
            |_| "no GPU was found; install a Vulkan, Metal or DirectX 12 driver, or run on the CPU",
        )?;
        let (info, offered) = (adapter.get_info(), adapter.limits());
        let wanted = wgpu::DeviceDescriptor {
            required_limits: wgpu::Limits {
                max_buffer_size: offered.max_buffer_size,
                max_storage_buffer_binding_size: offered.max_storage_buffer_binding_size,
                ..Default::default()
            },
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&wanted))
            .map_err(|cause| format!("the GPU {:?} cannot be used: {cause}", info.name))?;

        let fault = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (Arc::clone(&fault), Arc::clone(&fault));
        device.on_uncaptured_error(Arc::new(move |error| {
            on_error.get_or_init(|| match error {
                wgpu::Error::OutOfMemory { .. } => "has too little memory for this scene".into(),
                other => format!("failed: {other}"),
            });
        }));
        device.set_device_lost_callback(move |_, cause| {
            on_loss.get_or_init(|| format!("was lost {cause}").trim_end().into());
        });
        Ok(Self {
            receipts: Receipts::new(&device),
            handle: device,
            queue,
            name: info.name,
            is_software: info.device_type == wgpu::DeviceType::Cpu,
            largest_buffer: largest_buffer
                .min(offered.max_buffer_size)
                .min(offered.max_storage_buffer_binding_size),
            fault,
        })
    }

    fn blame(&self, cause: impl std::fmt::Display) -> String {
        format!("the GPU {:?} {cause}", self.name)
    }

    /// Keeps `cause`, unless there is an earlier one.
    fn fail(&self, cause: impl Into<String>) -> String {
        self.blame(self.fault.get_or_init(|| cause.into()))
    }

    /// Fails if anything has gone wrong since the device was opened.
    pub(crate) fn check(&self) -> Result {
        self.fault
            .get()
            .map_or(Ok(()), |fault| Err(self.blame(fault)))
    }

    fn allocate(&self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        if size > self.largest_buffer {
            let [needed, most] = [size, self.largest_buffer].map(|bytes| bytes as f64 / 1e6);
            return Err(self.blame(format_args!(
                "has too little memory for this scene: one buffer needs {needed:.3} MB, and it allows {most:.3} MB"
            )));
        }
        let buffer = self.handle.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage: usage | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        self.check().map(|()| buffer)
    }

    /// An array of zeros. An empty one has spare room, so no kernel may go by its length.
    pub(crate) fn zeros<T: Pod>(&self, count: usize) -> Result<wgpu::Buffer> {
        let size = (count * size_of::<T>()) as u64;
        self.allocate(
            if size == 0 { LEAST_BUFFER } else { size },
            BufferUsages::STORAGE | BufferUsages::COPY_SRC,
        )
    }

    pub(crate) fn array<T: Pod>(&self, values: &[T]) -> Result<wgpu::Buffer> {
        let buffer = self.zeros::<T>(values.len())?;
        self.write(&buffer, values);
        Ok(buffer)
    }

    pub(crate) fn uniform<T: Pod>(&self, values: &[T]) -> Result<wgpu::Buffer> {
        let buffer = self.allocate(size_of_val(values) as u64, BufferUsages::UNIFORM)?;
        self.write(&buffer, values);
        Ok(buffer)
    }

    /// Takes effect just before the next submission.
    pub(crate) fn write<T: Pod>(&self, buffer: &wgpu::Buffer, values: &[T]) {
        self.queue
            .write_buffer(buffer, 0, bytemuck::cast_slice(values));
    }

    fn record(
        &self,
        copies: impl FnOnce(&mut CommandEncoder),
        launches: impl FnOnce(&mut ComputePass<'_>),
    ) -> CommandEncoder {
        let mut encoder = self.handle.create_command_encoder(&Default::default());
        copies(&mut encoder);
        self.receipts.issue(&self.queue, &mut encoder);
        let mut pass = encoder.begin_compute_pass(&Default::default());
        launches(&mut pass);
        self.receipts.sign(&mut pass);
        drop(pass);
        encoder
    }

    /// If it does not run, the next [`read`](Self::read) says so.
    pub(crate) fn submit(
        &self,
        copies: impl FnOnce(&mut CommandEncoder),
        launches: impl FnOnce(&mut ComputePass<'_>),
    ) -> Option<wgpu::SubmissionIndex> {
        self.queue.submit([self.record(copies, launches).finish()])
    }

    /// Records a submission that never runs.
    pub(crate) fn drop_submission(&self) {
        self.record(|_| (), |_| ());
    }

    pub(crate) fn wait_for(&self, submission: Option<wgpu::SubmissionIndex>) -> Result {
        let wait = wgpu::PollType::Wait {
            submission_index: submission,
            timeout: None,
        };
        // wgpu panics if the device is lost while it waits.
        match catch_unwind(AssertUnwindSafe(|| self.handle.poll(wait))) {
            Ok(Ok(_)) => self.check(),
            Ok(Err(cause)) => Err(self.fail(format!("failed: {cause}"))),
            Err(_) => Err(self.fail("was lost")),
        }
    }

    /// The first `count` elements, once all that was submitted has run.
    pub(crate) fn read<T: Pod>(&self, buffer: &wgpu::Buffer, count: usize) -> Result<Vec<T>> {
        if count == 0 {
            return Ok(Vec::new());
        }
        let size = count * size_of::<T>();
        let staging = self.allocate(size as u64 + 4, BufferUsages::MAP_READ)?;
        let mut encoder = self.record(
            |encoder| encoder.copy_buffer_to_buffer(buffer, 0, &staging, 0, size as u64),
            |_| (),
        );
        self.receipts.show(&mut encoder, &staging, size as u64);
        let copy = self.queue.submit([encoder.finish()]);
        let (sender, receiver) = mpsc::channel();
        staging.map_async(wgpu::MapMode::Read, .., move |outcome| {
            _ = sender.send(outcome);
        });
        self.wait_for(copy)?;
        let mapped = receiver.try_recv().ok().and_then(|outcome| outcome.ok());
        let bytes = (mapped.and_then(|()| staging.get_mapped_range(..).ok()))
            .ok_or_else(|| self.fail("did not give its results back"))?;
        let (values, receipt) = bytes.split_at(size);
        if !self.receipts.accepts(receipt) {
            return Err(self.fail("did not finish its work; its driver may have reset it"));
        }
        Ok(bytemuck::pod_collect_to_vec(values))
    }
}
