//! What Metal and DirectX need of the shaders, which a run on Vulkan does not show.

use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Block, Expression, Handle, Module, Statement, TypeInner};
use xpbd_gpu::diagnostics::{element_shaders, fixed_shaders};

use crate::laws::rubbers;

fn sources() -> impl Iterator<Item = (&'static str, String)> {
    let recorded = rubbers()
        .into_iter()
        .flat_map(|(material, _)| element_shaders(&material));
    fixed_shaders().chain(recorded)
}

/// With no optional capability.
fn parse(source: &str) -> (Module, ModuleInfo) {
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty())
        .validate(&module)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    (module, info)
}

/// The pointers that are stored through, or handed to a function.
fn targets(block: &Block) -> Vec<Handle<Expression>> {
    let of = |statement: &Statement| match statement {
        Statement::Store { pointer, .. } => vec![*pointer],
        Statement::Call { arguments, .. } => arguments.clone(),
        Statement::Block(inner) => targets(inner),
        Statement::If { accept, reject, .. } => [targets(accept), targets(reject)].concat(),
        Statement::Loop {
            body, continuing, ..
        } => [targets(body), targets(continuing)].concat(),
        Statement::Switch { cases, .. } => {
            cases.iter().flat_map(|case| targets(&case.body)).collect()
        }
        _ => Vec::new(),
    };
    block.iter().flat_map(of).collect()
}

/// Outside a buffer, FXC can write by a run-time index only into a variable that is an array. naga
/// passes the others on as they are, and they end in the error X3500 or X3511.
fn writes_that_fxc_refuses(source: &str) -> Vec<&str> {
    let (module, info) = parse(source);
    let functions = (module.functions.iter()).map(|(handle, function)| (function, &info[handle]));
    let entries = (module.entry_points.iter().enumerate())
        .map(|(index, entry)| (&entry.function, info.get_entry_point(index)));
    let mut found = Vec::new();
    for (function, types) in functions.chain(entries) {
        let type_of = |value: Handle<Expression>| types[value].ty.inner_with(&module.types);
        let is_array_variable = |base| {
            matches!(
                function.expressions[base],
                Expression::LocalVariable(_) | Expression::GlobalVariable(_)
            ) && matches!(*type_of(base), TypeInner::Pointer { base, .. }
                if matches!(module.types[base].inner, TypeInner::Array { .. }))
        };
        for mut pointer in targets(&function.body) {
            if let None | Some(AddressSpace::Storage { .. }) = type_of(pointer).pointer_space() {
                continue;
            }
            while let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } =
                function.expressions[pointer]
            {
                if matches!(function.expressions[pointer], Expression::Access { .. })
                    && !is_array_variable(base)
                {
                    found.push(&source[function.expressions.get_span(pointer)]);
                }
                pointer = base;
            }
        }
    }
    found
}

#[test]
fn no_shader_writes_into_a_vector_or_a_matrix_by_a_run_time_index() {
    let bad = "fn f(k: u32) {
        var v: vec3f; var m: mat3x3f; var a: array<vec3f, 3>;
        if k > 0 { v[k] = 1; }
        loop { m[k].x = 1; break; }
        a[k].x = v[k];
    }";
    assert_eq!(writes_that_fxc_refuses(bad), ["v[k]", "m[k]"]);
    for (name, source) in sources() {
        assert_eq!(writes_that_fxc_refuses(&source), [""; 0], "{name}");
    }
}

#[test]
fn every_shader_translates_for_directx_and_metal() {
    for (name, source) in sources() {
        let (module, info) = parse(&source);
        let (options, pipeline) = (hlsl::Options::default(), Default::default());
        let for_directx = hlsl::Writer::new(String::new(), &options, &pipeline)
            .write(&module, &info, None)
            .expect(name);
        for entry in for_directx.entry_point_names {
            entry.expect(name);
        }
        let options = msl::Options {
            lang_version: (2, 0),
            ..Default::default()
        };
        let (_, for_metal) =
            msl::write_string(&module, &info, &options, &Default::default()).expect(name);
        for entry in for_metal.entry_point_names {
            entry.expect(name);
        }
    }
}
