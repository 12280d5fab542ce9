//! The spoiler's own promises. That its flaws are real is tested where there is a judge.

use shardcheck_ir::{Layouts, PerDevice, parse};
use shardcheck_smith::{Config, Flaw, Unstructured, bytes, spoil, tensor_program};

#[test]
fn a_spoiled_program_differs_reads_back_and_keeps_its_signature() {
    let mut planted = 0;
    for index in 0..60 {
        let module = tensor_program(&mut Unstructured::new(&bytes(1, index)), &Config::default());
        let layouts = Layouts::of(&module).unwrap();
        let right = PerDevice::new(module, layouts);
        for spoiled in Flaw::all().filter_map(|flaw| flaw.plant(&right, index)) {
            let module = &spoiled.partition.module;
            assert_ne!(*module, right.module, "{}", spoiled.flaw);
            assert_eq!(parse(&module.to_string()).err(), None, "{}", spoiled.flaw);
            assert_eq!(Layouts::of(module).unwrap(), right.layouts);
            planted += 1;
        }
        let again = || spoil(&right, index).map(|spoiled| spoiled.partition);
        assert_eq!(again(), again());
    }
    assert!(planted > 500, "{planted}");
}
