//! Hot loops. Each has a plain twin; most are written once, and compiled both plain and for AVX2.
//! Binning, splitting and scoring also have code of their own for AVX-512.
//!
//! All builds do the same arithmetic in the same order, so results never depend on the CPU.

pub(crate) mod cuts;
pub(crate) mod labels;
pub(crate) mod lanes;
pub(crate) mod nodes;
pub(crate) mod partition;

/// Defines a function that runs with AVX2 where the CPU has it. Whatever its body calls must be
/// `#[inline(always)]` to be compiled both ways. Other CPUs vectorise the plain build.
macro_rules! kernel {
    (
        $(#[$meta:meta])*
        $vis:vis fn $name:ident $([$($generics:tt)*])? ($($arg:ident: $type:ty),* $(,)?)
        $(-> $result:ty)? $body:block
    ) => {
        $(#[$meta])*
        $vis fn $name $(<$($generics)*>)? ($($arg: $type),*) $(-> $result)? {
            #[inline(always)]
            fn plain $(<$($generics)*>)? ($($arg: $type),*) $(-> $result)? $body

            #[cfg(target_arch = "x86_64")]
            {
                #[target_feature(enable = "avx2,popcnt")]
                fn avx2 $(<$($generics)*>)? ($($arg: $type),*) $(-> $result)? {
                    plain($($arg),*)
                }
                if $crate::kernels::Build::best() >= $crate::kernels::Build::Avx2 {
                    // SAFETY: the CPU was just seen to support both features.
                    return unsafe { avx2($($arg),*) };
                }
            }
            plain($($arg),*)
        }
    };
}
pub(crate) use kernel;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg(any(target_arch = "x86_64", test))]
pub(crate) enum Build {
    Plain,
    Avx2,
    Avx512,
}

#[cfg(test)]
thread_local! {
    static LIMIT: std::cell::Cell<Build> = const { std::cell::Cell::new(Build::Avx512) };
}

/// What `work` gives with each build that the CPU can run, on this thread.
#[cfg(test)]
pub(crate) fn with_each_build<T>(mut work: impl FnMut() -> T) -> [T; 3] {
    [Build::Plain, Build::Avx2, Build::Avx512].map(|limit| {
        LIMIT.set(limit);
        work()
    })
}

#[cfg(target_arch = "x86_64")]
impl Build {
    #[inline]
    pub fn best() -> Self {
        static BEST: std::sync::LazyLock<Build> = std::sync::LazyLock::new(|| {
            macro_rules! has {
                ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
            }
            match (has!("avx2", "popcnt"), has!("avx512f", "avx512bw", "avx512vl", "avx512dq")) {
                (false, _) => Build::Plain,
                (true, false) => Build::Avx2,
                (true, true) => Build::Avx512,
            }
        });
        #[cfg(test)]
        return LIMIT.get().min(*BEST);
        #[cfg(not(test))]
        *BEST
    }
}

/// Between 64 bytes of plain numbers and an AVX-512 register.
#[cfg(target_arch = "x86_64")]
mod wide {
    use std::arch::x86_64::__m512i;
    use std::mem::transmute;

    use bytemuck::{Pod, cast};

    #[inline(always)]
    pub fn load(numbers: impl Pod) -> __m512i {
        // SAFETY: any 64 bytes are valid as either type.
        unsafe { transmute::<[u8; 64], __m512i>(cast(numbers)) }
    }

    #[inline(always)]
    pub fn store<T: Pod>(register: __m512i) -> T {
        // SAFETY: as above.
        cast(unsafe { transmute::<__m512i, [u8; 64]>(register) })
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use rand::{RngExt, SeedableRng};

    use super::with_each_build;
    use crate::random::Random;
    use crate::{Booster, Dataset, Metric, Table, TopK};

    #[test]
    fn models_and_scores_do_not_depend_on_the_kernels() {
        let mut random = Random::seed_from_u64(0);
        let x = Array2::from_shape_simple_fn((12_000, 4), || random.random::<f64>());
        let y = x.map_axis(ndarray::Axis(1), |row| row[0] * row[1] > random.random::<f64>());
        let table = Table::from(x.view());
        for metric in [Metric::Auc, Metric::Ks, Metric::PrecisionAtK(TopK::Share(0.1))] {
            let [plain, fast, fastest] = with_each_build(|| {
                let booster = Booster::new(metric).n_estimators(3).n_rounds(100);
                // One thread, because the switch is per thread.
                let model = booster.n_jobs(1).fit(&Dataset::new(table.clone(), y.view())).unwrap();
                (model.decision_function(&table).unwrap(), model)
            });
            assert!(plain == fast && plain == fastest);
        }
    }
}
