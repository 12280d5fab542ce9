version: 1
title: A transformer's training step with Adam, under FSDP and tensor parallelism
tags: [jax]
expect:
  - {target: engine, verdict: agree, collectives: 79}
  - {target: xla, verdict: agree}
  - {target: gspmd, verdict: agree}
