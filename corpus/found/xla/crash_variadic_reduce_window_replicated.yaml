version: 1
title: reduce_window over two operands, of whose results one is split and one is not
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, to: 0.12.1, verdict: crash}
