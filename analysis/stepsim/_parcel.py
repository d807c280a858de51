"""A scenario with every file that it reads, for a machine that does not share this one's file system."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import yaml

from stepsim._scenario import may_be_path

_DATA_KEYS = ("flows", "trace", "file")  # Their files name no others.


@dataclass
class Parcel:
    """It is unpacked as a copy of the client's folders, so that relative paths and messages stay as they are."""

    arguments: list[str]
    current_folder: Path
    files: dict[Path, bytes] = field(default_factory=dict)
    documents: set[Path] = field(default_factory=set)
    """The files that may name others."""
    absolute_paths: set[str] = field(default_factory=set)
    """As they are written in documents and arguments. Unpacking must redirect them."""

    @classmethod
    def pack(cls, arguments: list[str], settings: list[str]) -> Self:
        """`arguments` are a scenario and pairs of an option and its value. Any of `settings` may be added later."""
        parcel = cls(arguments, Path.cwd())
        parcel._add("use", arguments[0], parcel.current_folder)
        options = list(zip(arguments[1::2], arguments[2::2], strict=True))
        settings = settings + [value for option, value in options if option == "--set"]
        settings += [f"calibration={value}" for option, value in options if option == "--calibration"]
        for setting in settings:
            key, _, value = setting.partition("=")
            # A path in a setting is looked for beside the scenario, and then in the current folder.
            for folder in ((parcel.current_folder / arguments[0]).parent, parcel.current_folder):
                parcel._add_named_in(value, key, folder)
        return parcel

    def digest(self) -> str:
        """Of the contents and the options, and not of the places, since a dict gets a new file in each call."""
        contents = [hashlib.sha256(content).hexdigest() for content in self.files.values()]
        scenario = "" if os.path.isfile(self.arguments[0]) else self.arguments[0]  # noqa: PTH113
        return hashlib.sha256(repr((contents, scenario, self.arguments[1:])).encode()).hexdigest()

    def unpack(self, root: Path) -> Path:
        """Returns the folder to run in."""
        for path, content in self.files.items():
            copy = Path(f"{root}{path}")
            copy.parent.mkdir(parents=True, exist_ok=True)
            is_redirected = path in self.documents and self.absolute_paths
            copy.write_bytes(self._redirected(_text_of(content), root).encode() if is_redirected else content)
        folder = Path(f"{root}{self.current_folder}")
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def arguments_at(self, root: Path, settings: list[str]) -> list[str]:
        words = [*self.arguments, *(word for setting in settings for word in ("--set", setting))]
        return [self._redirected(word, root) for word in words]

    def _redirected(self, text: str, root: Path) -> str:
        # The longest first, in one pass, since one path may begin with another.
        paths = sorted(self.absolute_paths, key=len, reverse=True)
        return (
            re.sub(rf"(?<![\w./-])(?:{'|'.join(map(re.escape, paths))})", lambda match: f"{root}{match[0]}", text)
            if paths
            else text
        )

    def _add_named_in(self, document: str, key: str, folder: Path) -> None:
        try:
            tree = yaml.compose(document, yaml.BaseLoader)
        except yaml.YAMLError:  # The program will say what is wrong with it.
            return
        for own_key, text in _scalars_of(tree, key, set()):
            if may_be_path(own_key, text):
                self._add(own_key.rpartition(".")[2], text, folder)

    def _add(self, key: str, text: str, folder: Path) -> None:
        path = folder / text
        if os.path.isdir(path):  # noqa: PTH112 (It takes any text, however long.)
            # A model's folder also holds its weights, which stay here.
            members = sorted(path.iterdir()) if key in _DATA_KEYS else [path / "config.json"]
        else:
            members = [path]
        members = [member for member in members if os.path.isfile(member)]  # noqa: PTH113
        if members and Path(text).is_absolute():
            self.absolute_paths.add(text)
        for member in members:
            place = Path(os.path.normpath(member))
            if place in self.files:
                continue
            self.files[place] = member.read_bytes()
            if key not in _DATA_KEYS:
                self.documents.add(place)
                self._add_named_in(_text_of(self.files[place]), "", member.parent)


def _text_of(content: bytes) -> str:
    """In the encodings that the program reads."""
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        return content.decode("latin-1")


def _scalars_of(node: yaml.Node | None, key: str, seen: set[tuple[int, str]]) -> Iterator[tuple[str, str]]:
    """Each with its nearest key. Aliases are followed once."""
    if (id(node), key) in seen:
        return
    seen.add((id(node), key))
    if isinstance(node, yaml.ScalarNode):
        yield key, node.value
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _scalars_of(item, key, seen)
    elif isinstance(node, yaml.MappingNode):
        for name, item in node.value:
            yield from _scalars_of(item, str(name.value), seen)
