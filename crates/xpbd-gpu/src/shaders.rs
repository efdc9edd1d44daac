//! The shaders, each made of some files of `shaders/`.

use crate::kernel::{CHUNK, GROUP, GROUPS_IN_ROW, MOST_VISITS};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Shader {
    name: &'static str,
    text: &'static str,
}

macro_rules! shaders {
    ($($name:ident: $($file:literal),+;)+) => {
        $(pub(crate) const $name: Shader = Shader {
            name: stringify!($name),
            text: concat!($(include_str!(concat!("shaders/", $file, ".wgsl"))),+),
        };)+
        const ALL: &[Shader] = &[$($name),+];
    };
}

shaders! {
    RECEIPT: "receipt";
    FLIGHT: "flight";
    TILTS: "tilts";
    GUIDE: "guide";
    LOAD: "load";
    FIELD: "field";
    SPRING: "table", "project", "spring";
    ROD: "table", "project", "angle", "rod";
    MEMBRANE: "table", "project", "membrane";
    PLATE: "table", "project", "angle", "plate";
    SOLID: "table", "project", "tetrahedron", "solid";
    VOLUME: "table", "tetrahedron", "volume";
    SEARCH: "sphere", "search";
    COLLIDE: "sphere", "collide";
    OBSTACLE: "obstacle";
    BOOKED: "tally", "booked";
    BALANCE: "tally", "balance";
}

/// The name and the whole WGSL text of every shader.
pub fn sources() -> impl Iterator<Item = (&'static str, String)> {
    ALL.iter().map(|shader| (shader.name, shader.source()))
}

impl Shader {
    fn source(self) -> String {
        format!(
            "const GROUP = {GROUP}u; const ROW = {}u; const CHUNK = {CHUNK}u; const MOST_VISITS = {MOST_VISITS}u;\n{}{}",
            GROUP * GROUPS_IN_ROW,
            include_str!("shaders/common.wgsl"),
            self.text,
        )
    }

    pub(crate) fn compile(self, device: &wgpu::Device) -> wgpu::ShaderModule {
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: Some(self.name),
            source: wgpu::ShaderSource::Wgsl(self.source().into()),
        };
        // A counter in every loop would keep the driver from unrolling those over a block's corners.
        let checks = wgpu::ShaderRuntimeChecks {
            force_loop_bounding: false,
            ..Default::default()
        };
        // SAFETY: every loop of the shaders counts towards a bound, and bounds checks stay on.
        unsafe { device.create_shader_module_trusted(descriptor, checks) }
    }
}
