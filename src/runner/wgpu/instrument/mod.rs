//! Runs a job with its shaders rewritten: sanitized, mutated or both.
