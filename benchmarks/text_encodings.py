"""Tables read correctly by each list of encodings: python benchmarks/text_encodings.py"""

from itertools import combinations
from statistics import fmean

from psorbf.text import decode

LISTS = [
    ("utf-8", "gb2312", "cp1252"),
    ("utf-8", "gbk", "cp1252"),
    ("utf-8", "gb18030", "cp1252"),
    ("utf-8", "cp1252", "gbk"),
]
# Column names, with more than the usual share of rare characters.
WORDS = {
    "gbk": "温度(℃) 压力/MPa 含水率（%） 类别 是,否 故障,正常 面积(㎡) 粒径(μm) Ⅰ级,Ⅱ级 "
    "浓度—进口 溫度,濕度 硫酸根,氨氮 二噁英 转速(r·min) 优,良,差 α角,β角",
    "cp1252": "Température Größe,Höhe Temp(°C) µm Qualité Año,Región Área(m²) Preis(€) "
    "Dureté,Densité Länge Pressão Durée,Coût ±Fehler Güte Classé,Rejeté Ø(mm)",
}


def share_read(encodings: tuple[str, ...], written_as: str, names: int) -> float:
    headers = combinations(WORDS[written_as].split(), names)
    tables = [",".join(header) + ",y\r\n1.5,2\r\n" for header in headers]
    return fmean(decode(text.encode(written_as), encodings)[0] == text for text in tables)


def main() -> None:
    cases = [(written_as, names) for names in (1, 4) for written_as in WORDS]
    print(" " * 24, *(f"{written_as}, {names} names".rjust(16) for written_as, names in cases))
    for encodings in LISTS:
        shares = (f"{share_read(encodings, *case):16.0%}" for case in cases)
        print(f"{', '.join(encodings):24}", *shares)


if __name__ == "__main__":
    main()
