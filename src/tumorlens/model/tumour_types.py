"""Facts about TCGA's tumour types that a report needs: names, familiar markers, sex and organ."""

from typing import NamedTuple


class TumourType(NamedTuple):
    name: str
    markers: str  # genes behind the usual immunostains, and a few other well-known ones
    organ: str = ""  # how words start in biopsy sites whose own tissue resembles this type
    sex: str = ""


_COLON = "CDX2 SATB2 KRT20 CDH17 CEACAM5"
_BOWEL = "colon|colorect|rect(um|al|os)|ca?ecum|sigmoid|bowel"
_BRAIN = "brain|cereb|cns"
_KIDNEY = "kidney|renal|nephr"
_LIVER = "liver|(intra)?hepat"
_LUNG = "lung|pulmon|(endo|trans)?bronch"
_UTERUS = "uter|endometri"

TUMOUR_TYPES = {
    "ACC": TumourType("Adrenocortical carcinoma", "NR5A1 STAR CYP11A1 INHA IGF2", "adrenal"),
    "BLCA": TumourType(
        "Bladder urothelial carcinoma", "GATA3 UPK2 UPK1A S100P TP63", "(?<!gall )bladder|ureter"
    ),
    "BRCA": TumourType("Breast invasive carcinoma", "GATA3 TRPS1 ESR1 SCGB2A2 ERBB2", "breast"),
    "CESC": TumourType("Cervical carcinoma", "CDKN2A SYCP2 TP63 KRT5 KRT17", "(endo|ecto)?cervix", "female"),
    "CHOL": TumourType("Cholangiocarcinoma", "KRT7 KRT19 CRP SOX9 ALB", f"{_LIVER}|bile|biliary"),
    "COAD": TumourType("Colon adenocarcinoma", _COLON, _BOWEL),
    "DLBC": TumourType(
        "Diffuse large B-cell lymphoma", "MS4A1 CD79A PAX5 CD19 BCL6", "lymph|node|spleen|tonsil"
    ),
    "ESCA": TumourType("Oesophageal carcinoma", "TP63 KRT5 SOX2 CDX2 CLDN18", "o?esophag"),
    "GBM": TumourType("Glioblastoma", "GFAP OLIG2 SOX2 EGFR CHI3L1", _BRAIN),
    "HNSC": TumourType(
        "Head and neck squamous cell carcinoma", "TP63 KRT5 KRT14 DSG3 CDKN2A", r"tongue|oral|\w*(la|pha)ryn"
    ),
    "KICH": TumourType("Chromophobe renal cell carcinoma", "KIT FOXI1 KRT7 PVALB PAX8", _KIDNEY),
    "KIRC": TumourType("Clear cell renal cell carcinoma", "CA9 PAX8 PAX2 MME VIM", _KIDNEY),
    "KIRP": TumourType("Papillary renal cell carcinoma", "AMACR PAX8 KRT7 MET HNF1B", _KIDNEY),
    "LAML": TumourType("Acute myeloid leukaemia", "MPO CD33 CD34 FLT3 KIT", "marrow|blood"),
    "LGG": TumourType("Lower-grade glioma", "GFAP OLIG2 OLIG1 SOX2 BCAN", _BRAIN),
    "LIHC": TumourType("Hepatocellular carcinoma", "ARG1 CPS1 GPC3 AFP ALB", _LIVER),
    "LUAD": TumourType("Lung adenocarcinoma", "NKX2-1 NAPSA KRT7 SFTPB CEACAM6", _LUNG),
    "LUSC": TumourType("Lung squamous cell carcinoma", "TP63 KRT5 SOX2 DSG3 NKX2-1", _LUNG),
    "MESO": TumourType("Mesothelioma", "CALB2 WT1 PDPN MSLN UPK3B", "pleura|periton|oment"),
    "OV": TumourType("Ovarian serous carcinoma", "PAX8 WT1 MUC16 ESR1 SOX17", "ovar|fallop", "female"),
    "PAAD": TumourType("Pancreatic adenocarcinoma", "KRT7 KRT19 S100P CLDN18 MSLN", "pancrea"),
    "PCPG": TumourType("Phaeochromocytoma and paraganglioma", "CHGA SYP TH DBH PHOX2B", "adrenal"),
    "PRAD": TumourType("Prostate adenocarcinoma", "KLK3 NKX3-1 ACP3 FOLH1 AMACR", "prostat", "male"),
    "READ": TumourType("Rectal adenocarcinoma", _COLON, _BOWEL),
    "SARC": TumourType("Soft-tissue sarcoma", "VIM DES ACTA2 CALD1 MDM2", "soft|muscle"),
    "SKCM": TumourType("Cutaneous melanoma", "SOX10 MLANA PMEL PRAME S100B", "skin|cutan"),
    "STAD": TumourType("Stomach adenocarcinoma", "CLDN18 CDX2 CDH17 MUC5AC KRT20", "stomach|gastric"),
    "TGCT": TumourType("Testicular germ cell tumour", "POU5F1 SALL4 NANOG LIN28A KIT", "testi", "male"),
    "THCA": TumourType("Thyroid carcinoma", "TG PAX8 NKX2-1 TPO FOXE1", "thyroid"),
    "THYM": TumourType("Thymoma", "FOXN1 PSMB11 DNTT TP63 KRT19", "thym|mediastin"),
    "UCEC": TumourType("Endometrial carcinoma", "PAX8 ESR1 PGR SOX17 VIM", _UTERUS, "female"),
    "UCS": TumourType("Uterine carcinosarcoma", "PAX8 VIM KRT8 CDKN2A HMGA2", _UTERUS, "female"),
    "UVM": TumourType("Uveal melanoma", "SOX10 MLANA PMEL TYRP1 BAP1", "eye|uvea|choroid"),
    "NORMAL": TumourType(
        "No tumour signal: normal tissue or too little tumour", "MKI67 TOP2A EPCAM PTPRC ALB"
    ),
}
MARKER_GENES = sorted({gene for kind in TUMOUR_TYPES.values() for gene in kind.markers.split()})


def tumour_type(label: str) -> TumourType:
    """A label of the user's own is its own name, with no other facts."""
    return TUMOUR_TYPES.get(label, TumourType(label, ""))
