"""Wording that no model of the published data sets writes.

A captioner cannot be trusted to know a child from an adult, or from a cat. So words for romantic partners, sex and
undress are struck from its vocabulary, whatever the subject. A model of a user's own captions keeps every word.
"""

import re

_ENGLISH = """
    love[ds]? lovers? loving(?:ly)? beloved (?:boy|girl)friends? husbands? wife wives spouses? partners? fianc[eé]+s?
    sweethearts? darlings? dear (?:soul)?mates? suitors? mistress(?:es)? valentines? couples? crush(?:es)? dates? dating
    brides? bridal grooms? newlyweds? weddings? marry marr(?:ied|ies|ying|iage) honeymoons? propos(?:e[ds]?|al|ing)
    roman(?:ce|tic|tically) passion(?:ate|ately)? affection(?:ate|ately)? adoring attract(?:s|ed|ing|ion|ive)? hearts?
    kiss(?:es|ed|ing)? flirt\\w* seduc\\w* woo(?:s|ing)? lust\\w* sex\\w* erotic\\w* gigolos? condoms? hump(?:s|ing)?
    naked nude topless shirtless scantily skimpy stripp(?:ed|ing|ers?) undress\\w* butts? breasts? cleavage bottoms
    bikini\\w* swimsuits? swimwear bathing speedos? trunks halter underwear lingerie bras? panties thongs? garters?
"""
_ARABIC = """
    حبيب\\w* عش[ي]?ق\\w* عاشق\\w* خطيب\\w* زوج\\w* عروس\\w* عريس\\w* زفاف\\w* رومانسي\\w* غزل
    قبل(?:ة|ات) تقبيل [يت]قبل(?:ان|ون|ه|ها)? مثير(?:ة)? جنس(?:ي|ية)? عاري(?:ة|ا|ان|ين)? عراة مؤخر(?:ة|ته|تها) ثدي\\w*
    بي?كيني\\w* مايوه\\w* استحمام داخلية
"""
_ARABIC_PREFIXES = "[وف]?[بلك]?(?:ال|ل)?"  # and, with, for, like, the
_STRUCK = re.compile(f"{'|'.join(_ENGLISH.split())}|{_ARABIC_PREFIXES}(?:{'|'.join(_ARABIC.split())})")


def is_struck(word: str) -> bool:
    """For a word as a model spells it, in English or Arabic."""
    return any(_STRUCK.fullmatch(part) for part in word.lower().split("-"))
