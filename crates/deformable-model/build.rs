//! Sets `cfg(optimized)`. Without optimisation, kernels that are inlined whole overflow a thread's stack.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(optimized)");
    if std::env::var("OPT_LEVEL").as_deref() != Ok("0") {
        println!("cargo::rustc-cfg=optimized");
    }
}
