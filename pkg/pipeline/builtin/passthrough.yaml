# The hops of fast, doing no work: the ceiling for a load test.
name: passthrough
stages:
  - stage: passthrough
  - stage: passthrough
