//! A kind of number that records what is done with it, and prints that as WGSL.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{Add, Mul, Sub};

use deformable_model::laws::{Ordered, Real};

use crate::device::saturate;

/// Operands are places on the tape.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operation {
    Input(&'static str),
    /// The bits of an f64.
    Constant(u64),
    Binary(char, [usize; 2]),
    /// Of a function in `real.wgsl`.
    Call(&'static str, usize),
    IfBelow([usize; 4]),
}

impl Operation {
    fn operands(&self) -> &[usize] {
        match self {
            Self::Input(_) | Self::Constant(_) => &[],
            Self::Binary(_, operands) => operands,
            Self::Call(_, operand) => std::slice::from_ref(operand),
            Self::IfBelow(operands) => operands,
        }
    }
}

/// The operations of one function, each once and after its operands.
#[derive(Default)]
pub(crate) struct Tape {
    operations: RefCell<Vec<Operation>>,
    places: RefCell<HashMap<Operation, usize>>,
}

/// The result of an operation on a [`Tape`].
#[derive(Clone, Copy)]
pub(crate) struct Recorded<'a> {
    tape: &'a Tape,
    place: usize,
}

impl Tape {
    fn record(&self, operation: Operation) -> Recorded<'_> {
        let (mut operations, mut places) = (self.operations.borrow_mut(), self.places.borrow_mut());
        let place = *places.entry(operation).or_insert_with(|| {
            operations.push(operation);
            operations.len() - 1
        });
        Recorded { tape: self, place }
    }

    /// The value of a WGSL `expression` of the function's parameters.
    pub(crate) fn input(&self, expression: &'static str) -> Recorded<'_> {
        self.record(Operation::Input(expression))
    }

    /// The function of this name and these parameters that returns `results`, as a number or a
    /// vector. It computes nothing that they do not need.
    pub(crate) fn function(&self, signature: &str, results: &[Recorded<'_>]) -> String {
        let operations = self.operations.borrow();
        let mut is_live = vec![false; operations.len()];
        results
            .iter()
            .for_each(|result| is_live[result.place] = true);
        for place in (0..operations.len()).rev() {
            for &operand in operations[place].operands() {
                is_live[operand] |= is_live[place];
            }
        }
        let kind = match results.len() {
            1 => "f32".into(),
            count => format!("vec{count}f"),
        };
        let mut text = format!("fn {signature} -> {kind} {{\n");
        for (place, operation) in operations.iter().enumerate().filter(|own| is_live[own.0]) {
            let value = match *operation {
                Operation::Input(expression) => expression.into(),
                Operation::Constant(bits) => format!("{:e}f", saturate(f64::from_bits(bits))),
                Operation::Binary(sign, [a, b]) => format!("v{a} {sign} v{b}"),
                Operation::Call(name, a) => format!("{name}(v{a})"),
                Operation::IfBelow([a, limit, yes, no]) => {
                    format!("select(v{no}, v{yes}, v{a} < v{limit})")
                }
            };
            text += &format!("    let v{place} = {value};\n");
        }
        let names: Vec<_> = results
            .iter()
            .map(|own| format!("v{}", own.place))
            .collect();
        text + &format!("    return {kind}({});\n}}\n", names.join(", "))
    }
}

impl Recorded<'_> {
    /// Its value, if that depends on no input.
    fn known(self) -> Option<f64> {
        match self.tape.operations.borrow()[self.place] {
            Operation::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// In one order of the operands, so that `a + b` and `b + a` are the same operation.
    fn commutative(self, sign: char, other: Self) -> Self {
        let operands = [self.place.min(other.place), self.place.max(other.place)];
        self.tape.record(Operation::Binary(sign, operands))
    }

    fn call(self, name: &'static str, function: fn(f64) -> f64) -> Self {
        match self.known() {
            Some(value) => self.constant(function(value)),
            None => self.tape.record(Operation::Call(name, self.place)),
        }
    }
}

impl Add for Recorded<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match (self.known(), other.known()) {
            (Some(a), Some(b)) => self.constant(a + b),
            (Some(0.0), _) => other,
            (_, Some(0.0)) => self,
            _ => self.commutative('+', other),
        }
    }
}

impl Sub for Recorded<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        match (self.known(), other.known()) {
            (Some(a), Some(b)) => self.constant(a - b),
            (_, Some(0.0)) => self,
            _ => (self.tape).record(Operation::Binary('-', [self.place, other.place])),
        }
    }
}

impl Mul for Recorded<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        match (self.known(), other.known()) {
            (Some(a), Some(b)) => self.constant(a * b),
            (Some(0.0), _) | (_, Some(1.0)) => self,
            (_, Some(0.0)) | (Some(1.0), _) => other,
            _ => self.commutative('*', other),
        }
    }
}

impl Add<f64> for Recorded<'_> {
    type Output = Self;

    fn add(self, value: f64) -> Self {
        self + self.constant(value)
    }
}

impl Mul<f64> for Recorded<'_> {
    type Output = Self;

    fn mul(self, value: f64) -> Self {
        self * self.constant(value)
    }
}

impl Real for Recorded<'_> {
    fn constant(self, value: f64) -> Self {
        self.tape.record(Operation::Constant(value.to_bits()))
    }

    fn inverse(self) -> Self {
        self.call("reciprocal", f64::recip)
    }

    fn ln_1p(self) -> Self {
        self.call("ln_1p", f64::ln_1p)
    }

    fn exp_m1(self) -> Self {
        self.call("exp_m1", f64::exp_m1)
    }
}

impl Ordered for Recorded<'_> {
    /// Each is printed. Newton's method doubles its digits each time, and an f32 has seven.
    const MOST_ITERATIONS: usize = 5;

    fn if_below(self, limit: Self, yes: Self, no: Self) -> Self {
        match (self.known(), limit.known()) {
            (Some(value), Some(limit)) if value < limit => yes,
            (Some(_), Some(_)) => no,
            _ => (self.tape).record(Operation::IfBelow(
                [self, limit, yes, no].map(|own| own.place),
            )),
        }
    }

    fn all_below(self, _: f64) -> bool {
        false
    }
}
