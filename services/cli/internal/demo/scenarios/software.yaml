# The documentation assistant of Quillstack, a fictional data platform. scenario.go explains the keys.

- app: docs-assistant
  topic: limits
  values: {team: 200 to 900 by 50, business: 1500 to 6000 by 500}
  question: What is the API rate limit?
  contexts:
    - title: Rate limits
      text: |-
        # Rate limits

        The Team plan allows **{team} requests per minute**. The Business plan allows **{business} requests per minute**.
        Above the limit the API returns status `429` with a `Retry-After` header.
  response: The Team plan allows {team} requests per minute, and the Business plan allows {business}. Above the limit, the API returns status `429`.
  wrong: [team, business]
  invented: Unused requests roll over to the next hour.

- app: docs-assistant
  topic: security
  values: {hours: 2 to 48 by 2, role: [workspace owner, security admin, billing admin]}
  question: How do I rotate an API key?
  contexts:
    - title: API keys
      text: Only a {role} can rotate a key. Run `quill keys rotate` to create the new key. The old key keeps working for {hours} hours.
    - title: Audit log
      text: Every key rotation is recorded in the audit log, along with the address that it came from.
  response: |-
    Only a {role} can rotate a key [1]. Run:

    ```sh
    quill keys rotate
    ```

    The old key keeps working for {hours} hours [1]. The rotation is recorded in the audit log [2].
  wrong: [hours, role]
  swaps: [["hours [1]", "hours [2]"]]

- app: docs-assistant
  topic: backups
  values: {days: 7 to 35 by 7, city: [Frankfurt, Dublin, Stockholm, Madrid], every: 2 to 6 by 2}
  question: How are backups handled for EU workspaces?
  contexts:
    - title: Backups
      text: Quillstack takes a snapshot every {every} hours and keeps it for {days} days. Snapshots of EU workspaces are stored in {city} and never leave the EU. All snapshots are encrypted at rest.
  response: Snapshots are taken every {every} hours and kept for {days} days. For EU workspaces they are stored in {city}, and they are encrypted at rest.
  wrong: [days, city]
  swaps: [[are encrypted, are not encrypted]]

- app: docs-assistant
  topic: plans
  values: {team: 9 to 19 by 1, business: 28 to 45 by 1, storage: 50 to 250 by 50}
  question: Which plan do I need for single sign-on?
  contexts:
    - title: Plans
      text: |-
        | Plan | Price per seat per month | Storage | Single sign-on |
        |---|---|---|---|
        | Free | $0 | 5 GB | No |
        | Team | ${team} | {storage} GB | No |
        | Business | ${business} | 2 TB | Yes |
  response: Single sign-on is included in the Business plan, which costs ${business} per seat per month.
  wrong: [business]
  swaps: [[Business plan, Team plan]]

- app: docs-assistant
  topic: incidents
  values: {minutes: 18 to 95 by 1, cause: [an expired certificate, a failed database migration, a faulty load balancer], weekday: [Monday, Tuesday, Wednesday, Thursday]}
  question: What happened during {weekday}'s outage? Did we lose anything?
  contexts:
    - title: Incident report
      text: On {weekday} the query API was unavailable for {minutes} minutes. The outage was caused by {cause}. Ingestion continued throughout, and no customer data was lost. We have added an alert for this condition.
  response: The query API was down for {minutes} minutes because of {cause}. No customer data was lost.
  wrong: [minutes, cause]
  swaps: [[No customer, Some customer]]
  invented: Affected customers will receive a month of free service.

- app: docs-assistant
  topic: webhooks
  values: {retries: 3 to 9 by 1, seconds: 10 to 30 by 5}
  history:
    - {role: user, text: We set up a webhook for finished imports.}
    - {role: assistant, text: Great. Is it working as you expected?}
  question: What happens if our endpoint is down?
  contexts:
    - title: Webhook delivery
      text: A delivery fails if the endpoint does not answer within {seconds} seconds. Failed deliveries are retried {retries} times with exponential back-off. After the last retry the webhook is paused and the workspace owner gets an email.
  response: Failed deliveries are retried {retries} times with exponential back-off. After that, the webhook is paused and the workspace owner gets an email.
  wrong: [retries]
  swaps: [[is paused, is permanently deleted]]

- app: docs-assistant
  topic: releases
  values: {minor: 2 to 19 by 1, format: [Parquet, Avro, ORC], percent: 15 to 60 by 5}
  question: Summarize release 4.{minor}.
  contexts:
    - title: Release notes
      text: |-
        ## Version 4.{minor}

        * Added export to {format}.
        * Dashboards load {percent}% faster.
        * Removed the legacy XML importer.
        * Fixed a crash when a column name was empty.
  response: Version 4.{minor} adds export to {format} and makes dashboards load {percent}% faster. It also removes the legacy XML importer.
  wrong: [format, percent]
  invented: A mobile app ships with this release.

- app: docs-assistant
  topic: usage
  values: {used: 11 to 39 by 1, seats: 40 to 80 by 5, month: [January, April, July, October]}
  question: How many seats are we using?
  contexts:
    - title: get_subscription
      text: '{"plan": "Business", "seats_purchased": {seats}, "seats_used": {used}, "renewal_month": "{month}", "auto_renew": true}'
  response: You are using {used} of your {seats} seats. Your Business plan renews in {month}.
  wrong: [used, month]

- app: docs-assistant
  topic: imports
  values: {source: [a spreadsheet, a database, an archive, our old tool]}
  question: The import from {source} is broken.
  contexts:
    - title: Troubleshooting imports
      text: Each failed import shows an error code on the Jobs page.
  response: Sorry to hear that! Which error code do you see?
