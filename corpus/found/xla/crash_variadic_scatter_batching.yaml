version: 1
title: A scatter into two operands that are split along the scattered dimension
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: crash}
  - {target: gspmd, verdict: crash}
