# Looks each claim up in the folder that --knowledge-base names. An answer that came with contexts is judged by those.
name: factcheck
stages:
  - stage: sentencize
  - stage: detect
    when: len(contexts) > 0
  - stage: factcheck
