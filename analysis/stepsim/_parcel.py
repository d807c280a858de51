"""A scenario with every file that it reads, for a machine that does not share this one's file system."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import yaml

from stepsim._scenario import Subject, as_json

_DATA_KEYS = ("flows", "trace", "file")  # Their files name no others.
_PATH_KEYS = (*_DATA_KEYS, "calibration", "use", "model")
_NEVER_PATHS = ("name", "description", "stream")


@dataclass
class Parcel:
    """It is unpacked as a copy of the client's folders, so that relative paths and messages stay as they are."""

    subject: Subject
    current_folder: Path
    files: dict[Path, bytes] = field(default_factory=dict)
    documents: set[Path] = field(default_factory=set)
    """The files that may name others."""
    absolute_paths: set[str] = field(default_factory=set)
    """As they are written in documents and settings. Unpacking must redirect them."""

    @classmethod
    def pack(cls, subject: Subject, settings: list[str]) -> Self:
        """Any of `settings` may be added later."""
        here = beside = Path.cwd()
        parcel = cls(subject, here)
        if isinstance(subject.scenario, str):
            parcel._add("use", subject.scenario, here)
            beside = (here / subject.scenario).parent
        else:
            parcel._add_named_in(as_json(subject.scenario), "", here)
        if subject.calibration:
            parcel._add("calibration", subject.calibration, here)
        for setting in subject.settings + settings:
            key, _, value = setting.partition("=")
            for folder in (beside, here):  # Where a path in a setting is looked for.
                parcel._add_named_in(value, key, folder)
        return parcel

    def unpack(self, root: Path) -> None:
        Path(self._folder_at(root)).mkdir(parents=True, exist_ok=True)
        for path, content in self.files.items():
            copy = Path(f"{root}{path}")
            copy.parent.mkdir(parents=True, exist_ok=True)
            is_redirected = path in self.documents and self.absolute_paths
            copy.write_bytes(self._redirected(_text_of(content), root).encode() if is_redirected else content)

    def subject_at(self, root: Path, settings: list[str]) -> Subject:
        """With further settings."""
        return replace(
            self.subject,
            scenario=json.loads(self._redirected(as_json(self.subject.scenario), root)),
            settings=[self._redirected(setting, root) for setting in self.subject.settings + settings],
            calibration=self._redirected(self.subject.calibration, root),
            current_folder=self._folder_at(root),
        )

    def with_clients_paths(self, message: str, root: Path) -> str:
        return message.replace(self._folder_at(root), "").replace(str(root), "")

    def _folder_at(self, root: Path) -> str:
        """The dot tells a path that was relative from an absolute one that leads through the same folder."""
        return f"{root}{self.current_folder}/./"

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
        except yaml.YAMLError:  # The library will say what is wrong with it.
            return
        for own_key, text in _scalars_of(tree, key, set()):
            if _may_be_path(last_key := own_key.rpartition(".")[2], text):
                self._add(last_key, text, folder)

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


def _may_be_path(key: str, text: str) -> bool:
    """Whether the library would look for a file of this name, if the catalog has no such entry."""
    looks_so = "/" in text or text.endswith((".yaml", ".yml", ".json"))
    return bool(text) and (key in _PATH_KEYS or (looks_so and key not in _NEVER_PATHS))


def _text_of(content: bytes) -> str:
    """In the encodings that the library reads. It refuses any other itself."""
    return content.decode(json.detect_encoding(content), errors="replace")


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
