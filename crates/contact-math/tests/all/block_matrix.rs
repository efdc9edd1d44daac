//! The ways out of a block matrix agree.

use contact_math::BlockMatrix;

fn matrix() -> BlockMatrix<2> {
    let entries = [
        (2, 0, [[1.0, 2.0], [3.0, 4.0]]),
        (0, 1, [[5.0, 6.0], [7.0, 8.0]]),
        (2, 0, [[10.0, 0.0], [0.0, 10.0]]),
    ];
    BlockMatrix::from_blocks(3, entries).unwrap()
}

#[test]
fn repeats_are_summed_and_rows_sorted() {
    let triplets: Vec<_> = matrix().triplets().collect();
    assert_eq!(
        triplets,
        [
            (0, 2, 5.0),
            (0, 3, 6.0),
            (1, 2, 7.0),
            (1, 3, 8.0),
            (4, 0, 11.0),
            (4, 1, 2.0),
            (5, 0, 3.0),
            (5, 1, 14.0)
        ]
    );
    let csr = matrix().to_csr();
    assert_eq!(csr.row_starts, [0, 2, 4, 4, 4, 6, 8]);
    assert_eq!(csr.columns, [2, 3, 2, 3, 0, 1, 0, 1]);
    assert_eq!(csr.values, [5.0, 6.0, 7.0, 8.0, 11.0, 2.0, 3.0, 14.0]);
}

#[cfg(feature = "faer-0_24")]
#[test]
fn faer_gets_the_same_entries() {
    let converted = matrix().to_faer_0_24();
    assert_eq!((converted.nrows(), converted.ncols()), (6, 6));
    assert!(
        converted
            .triplet_iter()
            .map(|entry| (entry.row, entry.col, *entry.val))
            .eq(matrix().triplets())
    );
}

#[test]
fn products_add_to_their_output() {
    let mut product = [[1.0; 2]; 3];
    matrix()
        .add_product(&[[1.0, -1.0], [2.0, 0.5], [9.0, 9.0]], &mut product)
        .unwrap();
    assert_eq!(product, [[14.0, 19.0], [1.0, 1.0], [10.0, -10.0]]);
}

#[test]
fn wrong_sizes_are_errors() {
    assert!(
        matrix()
            .add_product(&[[0.0; 2]; 2], &mut [[0.0; 2]; 3])
            .is_err()
    );
    assert!(
        matrix()
            .add_product(&[[0.0; 2]; 3], &mut [[0.0; 2]; 4])
            .is_err()
    );
    assert!(BlockMatrix::from_blocks(3, [(0, 3, [[0.0; 2]; 2])]).is_err());
}
