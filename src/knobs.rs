//! Constants that are still being tuned, read from the environment.

macro_rules! knob {
    ($name:literal, $default:expr) => {{
        static VALUE: std::sync::LazyLock<f64> = std::sync::LazyLock::new(|| {
            std::env::var(concat!("K_", $name)).map_or($default, |text| text.parse().unwrap())
        });
        *VALUE
    }};
}
pub(crate) use knob;
