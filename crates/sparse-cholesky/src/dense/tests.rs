//! Holds every compiled kernel to the same known factors.

type Kernel = fn(&mut [f64], usize, usize, &mut [f64]) -> Result<(), usize>;

const KERNELS: &[Kernel] = &[
    super::portable::eliminate,
    #[cfg(feature = "faer")]
    super::tiled::eliminate,
];

/// A random factor `F = [L; C]` by columns, and the panel `F Lᵀ` that it comes from.
fn factor_and_panel(own: usize, height: usize) -> (Vec<f64>, Vec<f64>) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut factor = vec![0.0; own * height];
    let mut panel = factor.clone();
    for k in 0..own {
        factor[k * height + k] = 1.0 + random.f64();
        (k + 1..height).for_each(|i| factor[k * height + i] = 0.1 * (random.f64() - 0.5));
        for j in k..own {
            for i in j..height {
                panel[j * height + i] += factor[k * height + i] * factor[k * height + j];
            }
        }
    }
    (factor, panel)
}

#[test]
fn kernels_recover_a_factor_with_the_same_bits_on_any_number_of_threads() {
    for (own, border) in [(0, 0), (0, 6), (3, 0), (6, 15), (51, 27), (393, 210)] {
        let height = own + border;
        let (factor, panel) = factor_and_panel(own, height);
        for kernel in KERNELS {
            let [one, three] = [1, 3].map(|threads| {
                let (mut panel, mut update) = (panel.clone(), vec![7.0; border * border]);
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
                let run = || kernel(&mut panel, own, border, &mut update);
                assert_eq!(pool.unwrap().install(run), Ok(()));
                (panel, update)
            });
            assert!(one == three);
            for (i, j) in (0..height).flat_map(|j| (j..height).map(move |i| (i, j))) {
                let error = if j < own {
                    one.0[j * height + i] - factor[j * height + i]
                } else {
                    let product: f64 = factor.chunks(height).map(|c| c[i] * c[j]).sum();
                    one.1[(j - own) * border + i - own] + product
                };
                assert!(error.abs() < 1e-12, "{own} {border}: {error} at {i} {j}");
            }
        }
    }
}

#[test]
fn kernels_name_the_first_bad_pivot() {
    for kernel in KERNELS {
        for (pivot, value) in [(0, 0.0), (4, f64::NAN), (7, f64::INFINITY), (55, -1.0)] {
            let mut panel = factor_and_panel(60, 63).1;
            panel[pivot * 64] = value;
            assert_eq!(kernel(&mut panel, 60, 3, &mut [0.0; 9]), Err(pivot));
        }
    }
}
