version: 1
title: A read through a view does not wait for the write to its buffer
expect:
  - {target: oracle, verdict: race}
