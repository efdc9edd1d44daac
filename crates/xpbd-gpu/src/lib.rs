//! The XPBD step on any vendor's graphics card.
