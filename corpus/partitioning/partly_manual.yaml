version: 1
title: A manual computation is partitioned along its free axis
expect:
  - target: engine
    verdict: agree
    collectives: 0
    shardings:
      out0: '[{"x"}, {"y"}]'
