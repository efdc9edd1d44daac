//! Least squares for each law's constants, for a sample that keeps its volume.

use deformable_model::{ElasticModel, MooneyRivlin, Ogden, Yeoh};
use glam::{DMat3, DVec3};

use super::table::Reading;

/// A tensile test says nothing of the bulk modulus, so the material is nearly incompressible.
pub(super) const POISSON: f64 = 0.499;
/// Errors are relative, but to no less than this share of the largest stress.
const LEAST_STRESS: f64 = 0.1;
/// Another term of Ogden's must cut the error to this share.
const WORTHWHILE: f64 = 0.8;

pub(super) struct Fitted {
    pub(super) name: &'static str,
    /// Its keys in a scene.
    pub(super) constants: String,
    model: ElasticModel,
    /// In Pa.
    shear_modulus: f64,
}

impl Fitted {
    fn new(name: &'static str, constants: String, model: ElasticModel) -> Self {
        Self {
            name,
            constants,
            model,
            shear_modulus: model.shear_modulus().unwrap_or(1.0),
        }
    }

    /// `λᵢ ∂ψ/∂λᵢ` at these logarithms of the first two stretches, less that of the third.
    fn true_stresses(&self, [a, b]: [f64; 2]) -> [f64; 2] {
        let logs = [a, b, -a - b];
        let [energy, _] = self
            .model
            .energy([self.shear_modulus, 0.0], logs.map(f64::exp_m1));
        let stress = |k: usize| logs[k].exp() * energy.gradient[k];
        [stress(0) - stress(2), stress(1) - stress(2)]
    }

    /// The force per original area in a tensile test.
    pub(super) fn stress(&self, stretch: f64) -> f64 {
        self.true_stresses([stretch.ln(), -stretch.ln() / 2.0])[0] / stretch
    }

    /// The root mean square of the relative errors.
    pub(super) fn error(&self, readings: &[Reading]) -> f64 {
        let squares = readings
            .iter()
            .zip(weights(readings))
            .map(|(&[stretch, stress], weight)| (weight * (self.stress(stretch) - stress)).powi(2));
        (squares.sum::<f64>() / readings.len() as f64).sqrt()
    }

    /// The kind of test, and the least stretch up to `most`, at which stress falls as strain rises (Drucker 1959).
    pub(super) fn instability(&self, most: f64) -> Option<(&'static str, f64)> {
        const TESTS: [(&str, [f64; 2]); 4] = [
            ("tension", [1.0, -0.5]),
            ("compression", [-1.0, 0.5]),
            ("biaxial tension", [1.0, 1.0]),
            ("planar tension", [1.0, 0.0]),
        ];
        let mut states = (1..=400).flat_map(|step| {
            TESTS.map(|(test, way)| {
                (
                    test,
                    way.map(|share| share * most.ln() * f64::from(step) / 400.0),
                )
            })
        });
        let found = states.find(|&(_, [a, b])| {
            let [here, first, second] =
                [[a, b], [a + 1e-6, b], [a, b + 1e-6]].map(|logs| self.true_stresses(logs));
            let [[p, q], [r, s]] =
                [first, second].map(|there| [there[0] - here[0], there[1] - here[1]]);
            p + s <= 0.0 || p * s <= q * r
        });
        found.map(|(test, [log, _])| (test, log.exp()))
    }
}

fn weights(readings: &[Reading]) -> impl Iterator<Item = f64> {
    let largest = readings
        .iter()
        .fold(0.0, |most, reading| reading[1].abs().max(most));
    readings
        .iter()
        .map(move |reading| reading[1].abs().max(LEAST_STRESS * largest).recip())
}

/// The normal equations for the factors of some stresses.
struct Equations {
    /// The products of the weighted stresses with each other, and last with the measured one.
    products: Vec<Vec<f64>>,
}

impl Equations {
    fn new(readings: &[Reading], terms: &[&dyn Fn(f64) -> f64]) -> Self {
        let weighted = |of: &dyn Fn(&Reading) -> f64| {
            readings
                .iter()
                .zip(weights(readings))
                .map(|(reading, weight)| weight * of(reading))
                .collect::<Vec<_>>()
        };
        let mut columns: Vec<_> = terms
            .iter()
            .map(|term| weighted(&|reading| term(reading[0])))
            .collect();
        columns.push(weighted(&|reading| reading[1]));
        let product = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum();
        Self {
            products: columns
                .iter()
                .map(|a| columns.iter().map(|b| product(a, b)).collect())
                .collect(),
        }
    }

    /// The best factors for up to three `chosen` terms, and the sum of squares that they leave.
    fn solve(&self, chosen: &[usize]) -> Option<(DVec3, f64)> {
        let last = self.products.len() - 1;
        let scale = |k: usize| {
            chosen
                .get(k)
                .map_or(0.0, |&term| self.products[term][term].sqrt().recip())
        };
        let entry = |i: usize, j: usize| match (chosen.get(i), chosen.get(j)) {
            (Some(&a), Some(&b)) => self.products[a][b] * scale(i) * scale(j),
            _ => f64::from(i == j),
        };
        let matrix = DMat3::from_cols_array(&std::array::from_fn(|k| entry(k / 3, k % 3)));
        let right = DVec3::from([0, 1, 2].map(|k| {
            chosen
                .get(k)
                .map_or(0.0, |&term| self.products[term][last] * scale(k))
        }));
        (matrix.determinant() > 1e-12).then(|| {
            let solution = matrix.inverse() * right;
            (
                solution * DVec3::from([0, 1, 2].map(scale)),
                (self.products[last][last] - solution.dot(right)).max(0.0),
            )
        })
    }
}

/// To the five digits that are printed.
fn rounded(value: f64) -> f64 {
    format!("{value:.4e}").parse().unwrap_or(value)
}

/// Each law that can describe the readings with a positive shear modulus.
pub(super) fn fit(readings: &[Reading]) -> Vec<Fitted> {
    let stress = |model: Option<ElasticModel>| {
        move |stretch| {
            model.map_or(0.0, |model| {
                Fitted::new("", String::new(), model).stress(stretch)
            })
        }
    };
    let yeoh = |c10, c20, c30| Yeoh::new(c10, c20, c30).ok().map(ElasticModel::Yeoh);
    let mooney = |c10, c01| {
        MooneyRivlin::new(c10, c01)
            .ok()
            .map(ElasticModel::MooneyRivlin)
    };
    let [first, second, third, inverse] = [
        yeoh(1.0, 0.0, 0.0),
        yeoh(1.0, 1.0, 0.0),
        yeoh(1.0, 0.0, 1.0),
        mooney(0.0, 1.0),
    ]
    .map(stress);
    let equations = Equations::new(
        readings,
        &[
            &first,
            &|at| second(at) - first(at),
            &|at| third(at) - first(at),
            &inverse,
        ],
    );
    let solve = |chosen: &[usize]| {
        equations
            .solve(chosen)
            .map(|(factors, _)| factors.to_array().map(rounded))
    };
    // Where the best constants have no stiffness at rest, the first alone is fitted.
    let single = solve(&[0]).filter(|factors| factors[0] > 0.0);
    let laws = [
        single.map(|[c10, ..]| Fitted {
            shear_modulus: 2.0 * c10,
            ..Fitted::new(
                "neo-hookean",
                format!("young = {:e}", rounded(4.0 * c10 * (1.0 + POISSON))),
                ElasticModel::NeoHookean,
            )
        }),
        [solve(&[0, 3]), single]
            .into_iter()
            .flatten()
            .find_map(|[c10, c01, _]| {
                Some(Fitted::new(
                    "mooney-rivlin",
                    format!("c10 = {c10:e}, c01 = {c01:e}"),
                    mooney(c10, c01)?,
                ))
            }),
        [solve(&[0, 1, 2]), single]
            .into_iter()
            .flatten()
            .find_map(|[c10, c20, c30]| {
                Some(Fitted::new(
                    "yeoh",
                    format!("c10 = {c10:e}, c20 = {c20:e}, c30 = {c30:e}"),
                    yeoh(c10, c20, c30)?,
                ))
            }),
        ogden(readings),
    ];
    laws.into_iter().flatten().collect()
}

/// Searches a grid of exponents. Only positive moduli count, which makes the law stable.
fn ogden(readings: &[Reading]) -> Option<Fitted> {
    let exponents: Vec<_> = (2..=56).map(|step| f64::from(step) / 4.0).collect();
    let term = |&alpha: &f64| {
        let fitted = Ogden::new(&[1.0], &[alpha])
            .ok()
            .map(|law| Fitted::new("", String::new(), ElasticModel::Ogden(law)));
        move |stretch| fitted.as_ref().map_or(0.0, |fitted| fitted.stress(stretch))
    };
    let terms: Vec<_> = exponents.iter().map(term).collect();
    let equations = Equations::new(
        readings,
        &terms.iter().map(|term| term as _).collect::<Vec<_>>(),
    );
    let (mut choices, mut best) = (vec![Vec::new()], None::<(Vec<usize>, DVec3, f64)>);
    for count in 1..=3 {
        let longer = |chosen: &Vec<usize>| {
            (chosen.last().map_or(0, |last| last + 1)..terms.len())
                .map(|next| [&chosen[..], &[next]].concat())
                .collect::<Vec<_>>()
        };
        choices = choices.iter().flat_map(longer).collect();
        let solved = choices.iter().filter_map(|chosen| {
            equations
                .solve(chosen)
                .map(|(moduli, left)| (chosen.clone(), moduli, left))
        });
        let found = solved
            .filter(|found| (0..count).all(|k| found.1[k] > 0.0))
            .min_by(|a, b| a.2.total_cmp(&b.2));
        best = found
            .filter(|found| {
                best.as_ref()
                    .is_none_or(|best| found.2 < WORTHWHILE.powi(2) * best.2 - 1e-9)
            })
            .or(best);
    }
    let (chosen, moduli, _) = best?;
    let (mu, alpha): (Vec<_>, Vec<_>) = chosen
        .iter()
        .enumerate()
        .map(|(k, &term)| (rounded(moduli[k]), exponents[term]))
        .unzip();
    let moduli: Vec<_> = mu.iter().map(|mu| format!("{mu:e}")).collect();
    let model = ElasticModel::Ogden(Ogden::new(&mu, &alpha).ok()?);
    Some(Fitted::new(
        "ogden",
        format!("mu = [{}], alpha = {alpha:?}", moduli.join(", ")),
        model,
    ))
}
