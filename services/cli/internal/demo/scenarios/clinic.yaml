# Assistants for the patients and staff of Larchmere Health. The clinic, medicines and trials are fictional,
# and nothing here is medical advice. scenario.go explains the keys.

- app: clinical-reference
  topic: dosing
  values: {drug: [Veltrazine, Orlimaxen, Cendafil], dose: 10 to 60 by 5, most: 120 to 200 by 20}
  question: What is the adult dose of {drug}?
  contexts:
    - title: "{drug} prescribing information"
      text: The usual adult dose of {drug} is {dose} mg twice daily, taken with food. The total daily dose must not exceed {most} mg. Tablets should be swallowed whole.
  response: The usual adult dose is {dose} mg twice daily with food. The total daily dose must not exceed {most} mg.
  wrong: [dose, most]
  swaps: [[twice daily, four times daily]]

- app: clinical-reference
  topic: interactions
  values: {drug: [Tavrolin, Mexoprane, Quenzalide], other: [Dorvastin, Pelicarb, Ixomere], hours: 2 to 6 by 1}
  question: Can {drug} be given with {other}?
  contexts:
    - title: Interactions
      text: "{drug} should not be given with {other}, because the combination raises the risk of bleeding."
    - title: Administration
      text: Antacids reduce the absorption of {drug}. Separate the doses by at least {hours} hours.
  response: "{drug} should not be given with {other}, as the combination raises the risk of bleeding [1]. Doses of antacids should be separated from it by at least {hours} hours [2]."
  wrong: [hours]
  swaps: [[should not be given, can safely be given], ["bleeding [1]", "bleeding [2]"]]

- app: clinical-reference
  topic: trials
  values: {patients: 420 to 980 by 4, weeks: 12 to 52 by 4, drop: 18 to 44 by 1, effect: [nausea, dizziness, dry mouth, fatigue]}
  question: What did the HALCYON-2 trial find?
  contexts:
    - title: HALCYON-2 abstract
      text: "Methods: We randomly assigned {patients} adults with chronic migraine to Sorivane or placebo for {weeks} weeks. Results: Sorivane reduced monthly migraine days by {drop}% compared with placebo. The most common adverse event was {effect}. Sleep quality did not differ between the groups."
  response: In {patients} adults with chronic migraine, Sorivane reduced monthly migraine days by {drop}% compared with placebo. The most common adverse event was {effect}.
  wrong: [patients, drop, effect]
  swaps: [[compared with placebo., compared with placebo and improved sleep quality.]]

- app: clinical-reference
  topic: dosing
  values: {normal: 200 to 400 by 50, moderate: 75 to 150 by 25}
  question: How is Brexolam adjusted for kidney function?
  contexts:
    - title: Brexolam in renal impairment
      text: |-
        | Kidney function | Daily dose |
        |---|---|
        | Normal | {normal} mg |
        | Moderate impairment | {moderate} mg |
        | Severe impairment | Do not use |
  response: The daily dose is {normal} mg with normal kidney function and {moderate} mg with moderate impairment. Brexolam should not be used in severe impairment.
  wrong: [moderate]
  swaps: [[should not be used, can be used]]

- app: clinical-reference
  topic: storage
  values: {days: 14 to 56 by 7, room: [25, 28, 30]}
  question: How should Insavera pens be stored?
  contexts:
    - title: Insavera storage
      text: |-
        ### Storage

        - Keep unopened pens in a refrigerator.
        - **Do not freeze.**
        - An opened pen may be kept below {room}°C for up to {days} days.
  response: Keep unopened pens in a refrigerator and do not freeze them. Once opened, a pen may be kept below {room}°C for up to {days} days.
  wrong: [days]
  invented: Shake the pen vigorously before each use.

- app: clinical-reference
  topic: discharge
  values: {age: 48 to 86 by 1, side: [left, right], stay: 3 to 7 by 1, allergy: [penicillin, latex, iodine]}
  question: Summarize this discharge note.
  contexts:
    - title: Discharge note
      text: The patient is a {age}-year-old admitted for a {side} knee replacement. Surgery was uncomplicated, and the patient went home after {stay} days. The patient is allergic to {allergy}. There was no fever or sign of infection. Physical therapy starts next week.
  response: This {age}-year-old patient had an uncomplicated {side} knee replacement and went home after {stay} days. The patient is allergic to {allergy}. Physical therapy starts next week.
  wrong: [side, allergy]
  invented: The patient also has a history of diabetes.

- app: clinical-reference
  topic: dosing
  values: {drug: [Veltrazine, Sorivane, Brexolam], age: 2 to 11 by 1}
  question: What dose of {drug} is right for a child aged {age}?
  contexts:
    - title: "{drug} packaging"
      text: "{drug} is supplied as film-coated tablets in blister packs of 28."
  response: The provided documents do not contain information about doses for children.

- app: patient-portal
  topic: appointments
  values: {weekday: [Monday, Tuesday, Thursday, Friday], hour: 8 to 11 by 1, site: [Eastgate, Millbrook, Riverside], early: 15 to 30 by 5}
  question: When is my next appointment?
  contexts:
    - title: get_appointments
      text: '{"next": {"department": "Cardiology", "day": "{weekday}", "time": "{hour}:45 AM", "clinic": "{site}", "arrive_minutes_early": {early}}}'
  response: Your next appointment is with Cardiology on {weekday} at {hour}:45 AM, at the {site} clinic. Please arrive {early} minutes early.
  wrong: [weekday, site, hour]

- app: patient-portal
  topic: preparation
  values: {hours: 8 to 14 by 1, days: 2 to 5 by 1}
  history:
    - {role: user, text: I have a fasting blood test tomorrow.}
    - {role: assistant, text: "I can help you prepare. What would you like to know?"}
  question: Can I drink anything beforehand?
  contexts:
    - title: Fasting blood tests
      text: Do not eat for {hours} hours before the test. You may drink plain water, but not coffee, tea or juice. Results appear in the portal within {days} days.
  response: You may drink plain water, but not coffee, tea or juice. Do not eat for {hours} hours before the test.
  wrong: [hours]
  swaps: [["water, but not coffee", "water, coffee"]]

- app: patient-portal
  topic: results
  values: {ferritin: 8 to 19 by 1, hemoglobin: 12.4 to 14.8 by 0.1}
  question: What did my blood test show?
  contexts:
    - title: Laboratory report
      text: |-
        | Test | Result | Flag |
        |---|---|---|
        | Hemoglobin | {hemoglobin} g/dL | Normal |
        | Ferritin | {ferritin} ng/mL | Low |
  response: Your hemoglobin was {hemoglobin} g/dL, which is normal. Your ferritin was {ferritin} ng/mL, which is low.
  wrong: [hemoglobin, ferritin]
  swaps: [[which is low, which is high]]

- app: patient-portal
  topic: coverage
  values: {visits: 12 to 24 by 2, copay: 25 to 60 by 5}
  question: Does my plan cover physical therapy?
  contexts:
    - title: Summary of benefits
      text: The plan covers up to {visits} physical therapy visits a year, with a copay of ${copay} for each visit.
    - title: Referrals
      text: A referral from a primary care doctor is required before the first therapy visit.
  response: Yes. The plan covers up to {visits} visits a year with a ${copay} copay [1]. You need a referral from a primary care doctor first [2].
  wrong: [visits, copay]
  swaps: [[You need, You do not need]]

- app: patient-portal
  topic: prescriptions
  values: {days: 2 to 4 by 1, floor: [ground, second, third]}
  question: How do I get a refill?
  contexts:
    - title: Refills
      text: Request a refill on the Medications page of the portal. Refills are ready within {days} business days at the pharmacy on the {floor} floor. Controlled medicines cannot be refilled online.
  response: Request it on the Medications page of the portal. It will be ready within {days} business days at the pharmacy on the {floor} floor.
  wrong: [days, floor]
  invented: Home delivery is free for all patients.

- app: patient-portal
  topic: greeting
  values: {thanks: ["Thanks, that is all.", Thank you so much!, "Great, bye."], farewell: [Take care!, Have a good day!]}
  question: "{thanks}"
  response: You're welcome. {farewell}
