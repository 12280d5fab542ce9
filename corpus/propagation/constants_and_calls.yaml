version: 1
title: A shared constant or callee ties no two uses together
expect:
  - target: engine
    verdict: agree
    collectives: 0
    shardings:
      out0: '[{"x"}, {}]'
      out1: 'replicated'
