version: 1
title: Concatenation along a dimension split over one of two mesh axes
source: https://github.com/jax-ml/jax/issues/24576
expect:
  - {target: engine, verdict: agree}
  - {target: xla, to: 0.4.38, verdict: wrong-result}
  - {target: gspmd, verdict: agree}
