version: 1
title: A windowed product in bf16, whose async-start keeps the old shape of its cuBLAS call
source: a campaign on xla-gpu 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla-gpu, from: 0.12.1, verdict: crash}
