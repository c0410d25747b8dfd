"""Small PDF, Word and ZIP files."""

import io
import zipfile

WORD = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
CP1251 = {code: bytes([code]).decode("cp1251", "replace") for code in range(32, 256)}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def paragraph(*runs):
    return "<w:p>" + "".join(part if part.startswith("<") else run(part) for part in runs) + "</w:p>"


def docx(body, footnotes=""):
    return zipped(
        {
            "word/document.xml": f"<w:document {WORD}><w:body>{body}</w:body></w:document>",
            "word/footnotes.xml": f"<w:footnotes {WORD}>{footnotes}</w:footnotes>",
        }
    )


def at(x, y, text, size=10, turned=False):
    """Every letter is half its size wide."""
    matrix = "0 1 -1 0" if turned else "1 0 0 1"
    return f"BT /F {size} Tf {matrix} {x} {y} Tm <{text.encode('cp1251').hex()}> Tj ET"


def column(lines, x=50, y=700, size=10):
    return [at(x, y - 1.2 * size * n, line, size) for n, line in enumerate(lines)]


PICTURE = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"


def pdf(*pages, letters=CP1251, trailer=""):
    """`letters` is what the font says that its codes mean."""

    def stream(text):
        return f"<< /Length {len(text)} >>\nstream\n{text}\nendstream"

    pairs = " ".join(f"<{code:02x}> <{ord(letter):04x}>" for code, letter in letters.items())
    kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 600 800] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Plain /Encoding /WinAnsiEncoding /ToUnicode 4 0 R "
        f"/FirstChar 0 /LastChar 255 /Widths [{'500 ' * 256}] >>",
        stream(f"begincmap {len(letters)} beginbfchar {pairs} endbfchar endcmap"),
    ]
    for n, page in enumerate(pages):
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /Resources << /Font << /F 3 0 R >> >> /Contents {6 + 2 * n} 0 R >>"
        )
        objects.append(stream("\n".join(page)))
    file, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    ending = f"xref\n0 {size}\n{table}trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\nstartxref\n{len(file)}\n%%EOF"
    return (file + ending).encode()
