//! What each family of ops computes. The programs assert their own results.

use shardcheck_ir::{OpKind, parse_all};
use shardcheck_oracle::{Limits, run};

fn holds(programs: &str) {
    for module in parse_all(programs).unwrap() {
        let mut ops = module.functions.iter().flat_map(|function| &function.body.ops);
        assert!(ops.any(|op| matches!(op.kind, OpKind::Assert(_))), "a program asserts nothing");
        run(&module, &[], Limits::default()).unwrap_or_else(|stop| panic!("{stop}"));
    }
}

macro_rules! families {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            holds(include_str!(concat!("programs/", stringify!($name), ".mlir")));
        }
    )*};
}

families!(collectives control elementwise indexing linear_algebra movement products reductions);
