//! What a deformable body is at rest: elements, materials, masses and motions.
