//! Validated Gauss-Lobatto and triangle quadrature rules.
