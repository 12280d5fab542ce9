//! The oracle beside StableHLO's reference interpreter, and `check` beside XLA's compiler.
//!
//! `SHARDCHECK_PYTHON=... cargo bench -p shardcheck --bench oracle -- PROGRAM.mlir...`
//! needs a Python with jax. Give the programs by absolute path.

mod peer;

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use shardcheck_ir::{ElementType, Literal, TensorType};
use shardcheck_oracle::Limits;

const PRODUCT: &str = "
func.func @main(%a: tensor<64x64xf32>, %b: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
    : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
  %1 = stablehlo.tanh %0 : tensor<64x64xf32>
  return %1 : tensor<64x64xf32>
}";

fn main() -> Result<(), Box<dyn Error>> {
    let module = shardcheck_ir::parse(PRODUCT)?;
    let values = (0..64 * 64).map(|at| f64::from(at).sin() / 4.0);
    let matrix = Literal::from_floats(TensorType::new(&[64, 64], ElementType::F32), values);
    let inputs = [matrix.clone(), matrix];
    // The quickest run is the one that the scheduler left alone.
    let mut seconds = f64::INFINITY;
    for _ in 0..200 {
        let start = Instant::now();
        black_box(shardcheck_oracle::run(&module, &inputs, Limits::default())?);
        seconds = seconds.min(start.elapsed().as_secs_f64());
    }
    peer::run(include_str!("oracle_peers.py"), &[PRODUCT, &seconds.to_string()])
}
