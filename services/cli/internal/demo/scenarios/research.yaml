# An analyst's copilot that reads the filings of fictional companies. scenario.go explains the keys.

- app: filings-copilot
  topic: earnings
  values: {company: [Vantorel, Brindlemark, Oxbury Systems], revenue: 210 to 890 by 1, growth: 4 to 19 by 1, margin: 31.0 to 58.0 by 0.1}
  question: How did {company} do in the third quarter?
  contexts:
    - title: "{company} third-quarter results"
      text: "{company} reported third-quarter revenue of ${revenue} million, up {growth}% from a year earlier. Gross margin was {margin}%. Growth came mainly from subscriptions, while hardware sales were flat. The company left its full-year guidance unchanged."
  response: Revenue rose {growth}% year over year to ${revenue} million, driven mainly by subscriptions. Gross margin was {margin}%, and full-year guidance was unchanged.
  wrong: [revenue, margin]
  swaps: [[Revenue rose, Revenue fell], [was unchanged, was raised]]

- app: filings-copilot
  topic: segments
  values: {freight: 410 to 690 by 1, storage: 120 to 290 by 1, customs: 31 to 95 by 1}
  question: Break down Corvane's revenue by segment.
  contexts:
    - title: Corvane annual report, note 4
      text: |-
        | Segment | Revenue |
        |---|---|
        | Freight | ${freight} million |
        | Warehousing | ${storage} million |
        | Customs services | ${customs} million |
  response: |-
    - Freight had revenue of ${freight} million.
    - Warehousing had revenue of ${storage} million.
    - Customs services had revenue of ${customs} million.
  wrong: [freight, storage, customs]

- app: filings-copilot
  topic: deals
  values: {target: [Lumetra Labs, Pellworth Analytics, Sarnic Robotics], price: 1.2 to 4.8 by 0.1, quarter: [first, second, third, fourth]}
  question: What is Halvern buying?
  contexts:
    - title: Press release
      text: Halvern Group has agreed to acquire {target} for ${price} billion in cash. The deal is expected to close in the {quarter} quarter of next year. Regulators have not yet approved it.
  response: Halvern agreed to buy {target} for ${price} billion in cash. Regulators have not yet approved the deal, which is expected to close in the {quarter} quarter of next year.
  wrong: [target, price]
  swaps: [[have not yet approved, have already approved]]

- app: filings-copilot
  topic: dividends
  values: {dividend: 0.18 to 0.96 by 0.02, day: 2 to 28 by 1, buyback: 150 to 750 by 25}
  question: What is Tessaline returning to shareholders?
  contexts:
    - title: Dividend notice
      text: The board of Tessaline declared a quarterly dividend of ${dividend} per share, payable on June {day}.
    - title: Capital plan
      text: Tessaline's board authorized share repurchases of up to ${buyback} million. The authorization has no end date.
  response: Tessaline declared a quarterly dividend of ${dividend} per share, payable on June {day} [1]. The board also authorized up to ${buyback} million in share repurchases [2].
  wrong: [dividend, buyback]
  swaps: [["repurchases [2]", "repurchases [1]"]]

- app: filings-copilot
  topic: funds
  values: {expense: 0.08 to 0.74 by 0.02, holdings: 85 to 480 by 5, sector: [Industrials, Health Care, Utilities, Financials]}
  question: Give me the basics of the Wrenfield Core fund.
  contexts:
    - title: get_fund
      text: '{"name": "Wrenfield Core", "expense_ratio": "{expense}%", "holdings": {holdings}, "largest_sector": "{sector}", "distributions": "quarterly"}'
  response: Wrenfield Core has {holdings} holdings and an expense ratio of {expense}%. Its largest sector is {sector}.
  wrong: [expense, sector]
  invented: It has beaten its benchmark in each of the last ten years.

- app: filings-copilot
  topic: risks
  values: {share: 22 to 48 by 1, country: [Vietnam, Mexico, Poland, Malaysia]}
  question: What are the main risks that Ostrellis discloses?
  contexts:
    - title: Risk factors
      text: Our largest customer accounted for {share}% of net sales last year. We make all of our sensors at a single plant in {country}, and an interruption there would delay shipments. We do not hedge our exposure to foreign currencies.
  response: |-
    Ostrellis names these risks:

    1. Its largest customer accounted for {share}% of net sales.
    2. All of its sensors are made at a single plant in {country}.
    3. It does not hedge its foreign currency exposure.
  wrong: [share, country]
  invented: The company is also under investigation for accounting fraud.

- app: filings-copilot
  topic: debt
  values: {amount: 300 to 950 by 50, coupon: 4.25 to 7.75 by 0.25, year: 2030 to 2038 by 1}
  history:
    - {role: user, text: Has Marrowgate Energy raised money recently?}
    - {role: assistant, text: "Yes, it issued senior notes."}
  question: On what terms?
  contexts:
    - title: Marrowgate Energy current report
      text: Marrowgate Energy issued ${amount} million of senior unsecured notes due {year}. The notes bear interest at {coupon}%, paid twice a year. The proceeds will repay an existing term loan.
  response: Marrowgate issued ${amount} million of notes at {coupon}%, due in {year}. The proceeds will repay an existing term loan.
  wrong: [coupon, year]
  swaps: [[repay an existing term loan, fund a new wind farm]]

- app: filings-copilot
  topic: restructuring
  values: {jobs: 240 to 960 by 20, city: [Leeds, Lyon, Porto, Graz], savings: 25 to 85 by 5}
  question: Summarize Dunmarrow's restructuring.
  contexts:
    - title: Earnings call transcript
      text: Thank you all for joining. As announced this morning, Dunmarrow will close its {city} office and cut about {jobs} jobs. We expect annual savings of ${savings} million once the plan is complete. Research spending will not be reduced.
  response: Dunmarrow will close its {city} office and cut about {jobs} jobs, for expected annual savings of ${savings} million. Research spending will not be reduced.
  wrong: [city, jobs]
  swaps: [[will not be, will also be]]

- app: filings-copilot
  topic: earnings
  values: {company: [Pembrill, Astravane, Norwick Foods], growth: 3 to 14 by 1}
  question: How fast did {company} grow last year?
  # The search found nothing, and the model answered anyway.
  response: "{company} grew its revenue by about {growth}% last year."
