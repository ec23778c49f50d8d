"""The texts on which the Go tokenizers and graphs are compared with transformers."""

AWKWARD = [
    "",
    " ",
    "The refund arrives within 5 business days.",
    "  Leading, trailing   and  doubled spaces  ",
    "Tabs\tand\nnew lines\r\nand\n\n\nblank ones\n",
    "def f(x):\n        return x ** 2  # squared\n" + " " * 30 + "pass",
    "It's the CEO's call; they'll say we're wrong, I'd've thought. IT'S ''quoted''",
    "$1,234.56 is 12.5% of €9.876,48 on 2024-03-01T09:30:00Z (±0.5°C, ½ cup, 10⁻³ m², Ⅻ)",
    "See https://example.com/a_b?q=1&r=%20#top or mail help@example.com.",
    '{"hours": {"Monday": "9:0-17:30"}, "wifi": null, "tags": ["a", "b"]}',
    "| Plan | Price |\n|---|---:|\n| **Pro** | `20` |",
    "“Curly” ‘quotes’ — dashes – and an ellipsis… • bullet © ™",
    "Café naïve Straße Ångström İstanbul ΟΔΥΣΣΕΥΣ ǅ",
    "Cafe\u0301 with combining marks: a\u0323\u0308 q\u0307\u0323 \u0301alone",
    "The ﬁnal oﬃce ＦＵＬＬ\u3000ｗｉｄｔｈ ﾊﾟｿｺﾝ ㈱ ㎏ ﷺ",
    "no\u00a0break thin\u2009space zero\u200bwidth soft\u00adhyphen \ufeffmark line\u2028sep next\u0085line",
    "control\x00\x01\x07\x1b[0m\x7f bytes and \ufffd",
    "退款将在五个工作日内到账。東京タワーは333メートルです。",
    "환불은 5일 이내에 처리됩니다 \u1112\u1161\u11ab",
    "Возврат займёт 5 дней. يستغرق الاسترداد ٥ أيام. ההחזר יגיע",
    "धनवापसी पाँच दिनों में होगी। การคืนเงินใช้เวลาห้าวัน",
    "Emoji 👍🏽 👨\u200d👩\u200d👧 🇩🇪🇫🇷 ❤\ufe0f 1\ufe0f\u20e3 𝐛𝐨𝐥𝐝",
    "unknown 𓀀𓀁𓀂 runs ꙮ and private \ue000 use",
    "a literal ▁mark▁▁twice, Ġ, ##ing and <0x41>",
    "pneumonoultramicroscopicsilicovolcanoconiosis " + "ab" * 70,
    "!!!???...---___===" + "." * 40 + " 0000000000000000",
    "added |||IP_ADDRESS||| and [unused3] tokens",
]

POLICY = "Orders ship from Leeds within two days. Refunds take five business days, and shipping fees are not returned."
LEDGER = " ".join(f"Branch {n} sold {n * 37 % 101} bikes in week {n + 3}." for n in range(1, 31))

PAIRS = [
    (POLICY, "A refund takes five business days."),
    (POLICY, "Shipping fees are refunded too."),
    (POLICY, "The company was founded in 1998."),
    ("Dose: 2,5 mg  twice daily\n(Müller, 2021).", "Müller's  “dose” is 25 mg."),
    ("Nothing is claimed.", ""),
    # Long enough to reach the logarithmic buckets of distances, and to leave a sliding window.
    (LEDGER, "Branch 2 sold 74 bikes."),
]
