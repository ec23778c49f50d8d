# The help desk of Fernhollow, a fictional outdoor shop. scenario.go explains the keys.

- app: support-bot
  topic: returns
  values: {days: 20 to 90 by 5, item: [jacket, backpack, tent, fleece, sleeping bag], refund: 3 to 9 by 1}
  question: How long do I have to return a {item}?
  contexts:
    - title: Returns policy
      text: Fernhollow accepts returns within {days} days of delivery. Items must be unused and have their original tags. Refunds go back to the original payment method within {refund} business days of the parcel reaching our warehouse.
    - title: Gift cards
      text: Gift cards cannot be returned or exchanged for cash. They do not expire.
  response: You can return it within {days} days of delivery. The item must be unused and have its original tags.
  wrong: [days]
  invented: We will also send a courier to collect it for free.

- app: support-bot
  topic: shipping
  values: {standard: 4.50 to 7.95 by 0.05, express: 12 to 19 by 1, free: 50 to 120 by 5}
  question: What are my delivery options?
  contexts:
    - title: Delivery rates
      text: |-
        | Service | Price | Arrives in |
        |---|---|---|
        | Standard | ${standard} | 4-6 business days |
        | Express | ${express} | 2 business days |

        Standard delivery is free on orders over ${free}. We do not deliver to PO boxes.
  response: |-
    Here are your options:

    - **Standard** costs ${standard} and arrives in 4-6 business days.
    - **Express** costs ${express} and arrives in 2 business days.

    Standard delivery is free on orders over ${free}.
  wrong: [standard, express, free]

- app: support-bot
  topic: orders
  values: {order: 48100 to 48999 by 1, carrier: [Swiftline, Parcelwing, Redkite Freight], city: [Denver, Portland, Omaha, Raleigh, Tucson], day: 3 to 28 by 1}
  question: Where is order {order}?
  contexts:
    - title: get_order
      text: '{"order_id": "{order}", "status": "shipped", "carrier": "{carrier}", "last_scan_city": "{city}", "estimated_delivery": "March {day}", "signature_required": false}'
  response: Order {order} has shipped with {carrier}. It was last scanned in {city}, and the estimated delivery is March {day}.
  wrong: [carrier, city, day]

- app: support-bot
  topic: warranty
  values: {years: 2 to 7 by 1, tent: [Ridgeback, Tarnside, Larkspur]}
  question: Is a torn floor on my {tent} tent covered?
  contexts:
    - title: Tent warranty
      text: Every {tent} tent has a {years}-year warranty against defects in materials and workmanship. The warranty does not cover tears, burns or sun damage.
    - title: Repairs
      text: Our workshop repairs torn floors and broken zips for a fee. Request a quote from your account page.
  response: The warranty does not cover tears [1]. Our workshop can repair a torn floor for a fee [2].
  swaps: [[does not cover, covers], ["fee [2]", "fee [1]"]]
  invented: A loan tent is provided while you wait.

- app: support-bot
  topic: stores
  values: {city: [Boulder, Asheville, Duluth, Spokane], open: 8 to 11 by 1, close: 4 to 7 by 1}
  question: Is the {city} store open on Sundays?
  contexts:
    - title: Store hours
      text: The {city} store is open Monday to Saturday from {open} a.m. to {close} p.m. It is closed on Sundays and public holidays. Boot fitting is by appointment only.
  response: The {city} store is closed on Sundays. It is open Monday to Saturday from {open} a.m. to {close} p.m.
  wrong: [close]
  swaps: [[is closed on, is open on]]

- app: support-bot
  topic: products
  values: {grams: 610 to 990 by 10, fill: [duck down, goose down, recycled polyester], price: 149 to 329 by 10}
  history:
    - {role: user, text: I need a light sleeping bag for summer hikes.}
    - {role: assistant, text: The Nightjar is our lightest summer bag.}
  question: How heavy is it, and what is inside?
  contexts:
    - title: Nightjar sleeping bag
      text: |-
        ## Nightjar

        - Weight: {grams} g
        - Fill: {fill}
        - Shell: ripstop nylon
        - Price: ${price}
  response: The Nightjar weighs {grams} g and is filled with {fill}.
  wrong: [grams, fill]
  invented: It won a design award last spring.

- app: support-bot
  topic: loyalty
  values: {points: 2 to 6 by 1, voucher: 200 to 900 by 50, months: 12 to 36 by 6}
  question: How do Trail Points work?
  contexts:
    - title: Trail Points
      text: Members earn {points} points for every dollar spent. {voucher} points can be exchanged for a $10 voucher. Points expire after {months} months without a purchase. Membership is free.
  response: You earn {points} points for every dollar you spend, and {voucher} points can be exchanged for a $10 voucher. Points expire after {months} months without a purchase. Anything else I can help with?
  wrong: [points, voucher, months]

- app: support-bot
  topic: care
  values: {degrees: [30, 35, 40], minutes: 15 to 25 by 5, jacket: [Stormcrest, Drizzleproof, Highmoor]}
  question: How do I wash my {jacket} jacket?
  contexts:
    - title: Caring for waterproofs
      text: Close all zips before washing. Machine wash at {degrees}°C with a liquid detergent. Do not use fabric softener, which clogs the membrane. Tumble dry on low for {minutes} minutes to restore the water-repellent finish.
  response: |-
    1. Close all the zips.
    2. Machine wash at {degrees}°C with a liquid detergent.
    3. Do not use fabric softener.
    4. Tumble dry on low for {minutes} minutes.
  wrong: [degrees, minutes]
  swaps: [[Do not use fabric, Always use fabric]]

- app: support-bot
  topic: orders
  values: {minutes: 30 to 90 by 15, order: 51000 to 51999 by 1}
  system: You are the assistant of Fernhollow. Orders can be cancelled within {minutes} minutes of being placed.
  question: I just placed order {order} by mistake. Can I cancel it?
  contexts:
    - title: Changing an order
      text: To cancel an order, open Order History and choose Cancel. A cancelled order is not charged.
  response: Orders can be cancelled within {minutes} minutes of being placed. Open Order History and choose Cancel.
  wrong: [minutes]
  invented: A restocking fee of $8 applies.

- app: support-bot
  topic: products
  values: {item: [kayaks, skis, climbing ropes, e-bikes], days: 7 to 21 by 7}
  question: Do you rent out {item}?
  contexts:
    - title: Price match
      text: If you find the same item for less within {days} days of purchase, Fernhollow refunds the difference.
  response: I'm sorry, the articles I have do not say whether we rent out {item}.

- app: support-bot
  topic: greeting
  values: {hello: [Hi, Hello, Hey there, Good morning], offer: ["How can I help you today?", "What can I do for you?"]}
  question: "{hello}!"
  response: Hello! {offer}
