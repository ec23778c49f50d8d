# Holds an answer against the event's samples. They give the verdict unless it came with contexts.
name: crosscheck
stages:
  - stage: sentencize
  - stage: detect
    when: len(contexts) > 0
  - stage: crosscheck
