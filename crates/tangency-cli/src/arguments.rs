use std::path::PathBuf;

use clap::{Args, CommandFactory, Parser, ValueEnum, value_parser};

/// Contact and deformable simulation from scene files.
#[derive(Parser)]
#[command(
    name = "tangency",
    version,
    after_help = "To begin:
  tangency new squeeze
  tangency run squeeze/squeeze.toml"
)]
pub(crate) enum Command {
    /// Simulate a scene, and write its frames, forces and pictures
    #[command(after_help = "Examples:
  tangency run pad.toml
  tangency run pad.toml --solver xpbd --out preview.out
  tangency run pad.toml --set time.duration=5 --resume")]
    Run(Run),
    /// List the sizes, masses, defects and overlaps of a scene or a mesh, without simulating
    #[command(after_help = "Examples:
  tangency check pad.msh
  tangency check pad.toml --json")]
    Check(Check),
    /// Run a scene on both solvers, and report how far they differ and what each cost
    #[command(after_help = "Examples:
  tangency compare pad.toml
  tangency compare pad.toml --set time.duration=3 --json")]
    Compare(Compare),
    /// Write a bundled example scene with its meshes, or list the examples
    #[command(after_help = "Examples:
  tangency new
  tangency new gripper")]
    New {
        /// The example's name
        example: Option<String>,
        /// The folder to write to [default: the example's name]
        dir: Option<PathBuf>,
    },
    /// Draw one frame of a run as a PNG file, or all of it as a GIF
    #[command(after_help = "Examples:
  tangency picture pad.out --frame 10 --color von_mises
  tangency picture pad.out --cut z --color von_mises
  tangency picture pad.out --azimuth 90 --out side.gif")]
    Picture(Picture),
    /// Fit each hyperelastic law to a tensile test, and print its material line
    Fit(Fit),
    /// Print the JSON Schema of the scene file, for editors
    Schema,
    /// Print a script that completes this command in a shell
    #[command(after_help = "Examples:
  source <(tangency completions bash)
  tangency completions fish > ~/.config/fish/completions/tangency.fish")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// The completion script, under the name by which this program was started.
pub(crate) fn completions(shell: clap_complete::Shell) -> String {
    let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let name = program.file_stem().unwrap_or_default().to_string_lossy();
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), name, &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

#[derive(Args)]
pub(crate) struct Run {
    /// The scene file
    pub(crate) scene: PathBuf,
    /// The output folder [default: the scene's name with .out, in the working directory]
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) changes: Changes,
    #[command(flatten)]
    pub(crate) threads: Threads,
    /// Go on from the folder's checkpoint, or from the start if it has none
    #[arg(long, conflicts_with = "overwrite")]
    pub(crate) resume: bool,
    /// Replace an earlier run's files, leaving all others alone
    #[arg(long)]
    pub(crate) overwrite: bool,
    /// Where the solver runs; `gpu` needs the XPBD solver and a build with `--features gpu`
    #[arg(long, default_value = "cpu")]
    pub(crate) device: Device,
}

#[derive(Args)]
pub(crate) struct Check {
    /// A scene file or a mesh file
    pub(crate) file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    pub(crate) json: bool,
    /// The OBJ file for offending faces [default: the file's name with .defects.obj, in the working directory]
    #[arg(long, value_name = "FILE")]
    pub(crate) faces: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) changes: Changes,
}

#[derive(Args)]
pub(crate) struct Compare {
    /// The scene file
    pub(crate) scene: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    pub(crate) json: bool,
    /// Set a key of the scene, such as time.step=0.01
    #[arg(long, value_name = "KEY=VALUE")]
    pub(crate) set: Vec<String>,
    #[command(flatten)]
    pub(crate) threads: Threads,
}

#[derive(Args)]
pub(crate) struct Picture {
    /// The output folder of a run
    pub(crate) dir: PathBuf,
    /// The frame's number [default: the last]
    #[arg(long)]
    pub(crate) frame: Option<usize>,
    /// A .png or .gif file [default: the frame's name with .png, in the working directory]
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
    /// A point field to colour by, such as velocity, displacement or contact_force
    #[arg(long, value_name = "FIELD", alias = "colour")]
    pub(crate) color: Option<String>,
    /// In pixels; the height is three quarters of it
    #[arg(long, default_value_t = crate::picture::STILL_WIDTH, value_parser = value_parser!(u16).range(64..=4096))]
    pub(crate) width: u16,
    /// The camera's angle around the vertical, in degrees
    #[arg(long, default_value_t = crate::picture::AZIMUTH, allow_negative_numbers = true)]
    pub(crate) azimuth: i16,
    /// The camera's angle above the horizon, in degrees
    #[arg(long, default_value_t = crate::picture::ELEVATION, allow_negative_numbers = true)]
    pub(crate) elevation: i16,
    /// Leave out a body
    #[arg(long, value_name = "BODY")]
    pub(crate) hide: Vec<String>,
    /// Take away the material that starts above a plane, such as z=0.01; z alone cuts through the middle
    #[arg(long, value_name = "AXIS[=METRES]")]
    pub(crate) cut: Option<crate::picture::Cut>,
}

#[derive(Args)]
pub(crate) struct Fit {
    /// A table with a column of stretch, strain or extension, and one of stress or force
    pub(crate) file: PathBuf,
    /// Part of the heading of the first, if several could be meant
    #[arg(long, value_name = "TEXT")]
    pub(crate) strain: Option<String>,
    /// Likewise of the second
    #[arg(long, value_name = "TEXT")]
    pub(crate) stress: Option<String>,
    /// The sample's gauge length in metres, for a column of extension
    #[arg(long)]
    pub(crate) length: Option<f64>,
    /// Its original cross-section in m², for a column of force
    #[arg(long)]
    pub(crate) area: Option<f64>,
    /// In kg/m³, for the material lines
    #[arg(long, default_value_t = 1100.0)]
    pub(crate) density: f64,
    /// The plot [default: the file's name with .fit.svg, in the working directory]
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Changes {
    /// Replace the scene's solver.kind
    #[arg(long, value_parser = ["implicit", "xpbd"])]
    solver: Option<String>,
    /// Set a key of the scene, such as time.step=0.01 or body.pad.material.young=2e5
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl Changes {
    pub(crate) fn overrides(&self) -> Vec<String> {
        let solver = self.solver.iter().map(|kind| format!("solver.kind={kind}"));
        self.set.iter().cloned().chain(solver).collect()
    }
}

#[derive(Args)]
pub(crate) struct Threads {
    /// The number of threads, which changes no result [default: one per core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub(crate) threads: Option<u16>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Device {
    Cpu,
    Gpu,
}
