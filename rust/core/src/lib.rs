//! The numerics of dataworth. It takes arrays, never callbacks, and knows nothing of Python.
