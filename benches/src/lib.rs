//! The jobs that are timed, and the simulations that check the validation.

pub mod calibration;
pub mod jobs;
pub mod noise;
pub mod timing;
