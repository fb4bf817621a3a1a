"""Pictures and sounds that carry a text in their tags, in each way that programs write one."""

import io

import mutagen.apev2
import mutagen.flac
import mutagen.id3
import mutagen.ogg
import mutagen.oggvorbis
import numpy as np
from PIL import Image, PngImagePlugin

from tests.zips import tone


def _saved(form, seed, **options):
    rng, saved = np.random.default_rng(seed), io.BytesIO()
    pixels = rng.integers(0, 256, (*rng.integers(12, 40, 2), 3), np.uint8)
    Image.fromarray(pixels).save(saved, form, **options)
    return saved.getvalue()


def _exif(fields):
    exif = Image.Exif()
    exif.update({274: 6, **fields})  # Turned by a quarter.
    return exif.tobytes()


def _png_text(seed, add):
    texts = PngImagePlugin.PngInfo()
    add(texts)
    return _saved("PNG", seed, pnginfo=texts)


def _xmp(text):
    return f"<x:xmpmeta><dc:subject>{text}</dc:subject></x:xmpmeta>".encode()


PICTURES = {
    "exif": lambda text, seed: _saved("JPEG", seed, exif=_exif({270: text})),
    "windows keywords": lambda text, seed: _saved(
        "JPEG", seed, exif=_exif({40094: f"{text}\0".encode("utf-16-le")})
    ),
    "jpeg comment": lambda text, seed: _saved("JPEG", seed, comment=text, progressive=True),
    "jpeg xmp": lambda text, seed: _saved("JPEG", seed, xmp=_xmp(text)),
    "jpeg trailer": lambda text, seed: _saved("JPEG", seed) + text.encode(),
    "png text": lambda text, seed: _png_text(seed, lambda to: to.add_text("Title", text)),
    "png packed": lambda text, seed: _png_text(seed, lambda to: to.add_text("A", text, zip=True)),
    "png unicode": lambda text, seed: _png_text(seed, lambda to: to.add_itxt("A", text, zip=True)),
    "png exif": lambda text, seed: _saved("PNG", seed, exif=_exif({270: text})),
    "webp exif": lambda text, seed: _saved("WEBP", seed, exif=_exif({270: text})),
    "webp xmp": lambda text, seed: _saved("WEBP", seed, xmp=_xmp(text)),
    "gif": lambda text, seed: _saved("GIF", seed, comment=text),
    "tiff": lambda text, seed: _saved("TIFF", seed, tiffinfo={270: text, 274: 6}),
    "ppm": lambda text, seed: _saved("PPM", seed).replace(b"\n", f"\n# {text}\n".encode(), 1),
}


def _wav(text, seed):
    words = text.encode().ljust(40, b"\0")
    info = b"INFOINAM" + len(words).to_bytes(4, "little") + words
    plain = tone(440, seed)
    body = plain[8:36] + b"LIST" + len(info).to_bytes(4, "little") + info + plain[36:]
    return b"RIFF" + len(body).to_bytes(4, "little") + body


def mp3(seed):
    rng = np.random.default_rng(seed)
    frames = (rng.bytes(413).replace(b"\xff", b"\0") for _ in range(rng.integers(5, 12)))
    return b"".join(b"\xff\xfb\x90\x00" + frame for frame in frames)


def _id3(text, seed):
    file, tags = io.BytesIO(mp3(seed)), mutagen.id3.ID3()
    tags.add(mutagen.id3.TIT2(encoding=1, text=text))
    tags.save(file, v1=2)
    return file.getvalue()


def _ape(text, seed):
    file, tags = io.BytesIO(mp3(seed)), mutagen.apev2.APEv2()
    tags["Title"] = text
    tags.save(file)
    return file.getvalue()


def _titled(kind, content, text):
    sound = kind(file := io.BytesIO(content))
    sound["title"] = text
    file.seek(0)
    sound.save(file)
    return file.getvalue()


def _flac(text, seed):
    about = bytes.fromhex("80000022 1000 1000 000000 000000 01f400f000001000") + bytes(16)
    return _titled(mutagen.flac.FLAC, b"fLaC" + about + mp3(seed), text)


def _vorbis(text, seed):
    about = b"\1vorbis" + bytes(4) + b"\1" + (8000).to_bytes(4, "little") + bytes(14)
    pages = []
    for packets in ([about], [b"\3vorbis" + bytes(8) + b"\1", b"\5vorbis"], [mp3(seed)]):
        page = mutagen.ogg.OggPage()
        page.packets, page.sequence, page.first = packets, len(pages), not pages
        pages.append(page.write())
    return _titled(mutagen.oggvorbis.OggVorbis, b"".join(pages), text)


SOUNDS = {"wav": _wav, "id3": _id3, "ape": _ape, "flac": _flac, "vorbis": _vorbis}
