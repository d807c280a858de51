#include "sim/import/shell/syntax.hpp"

#include <initializer_list>
#include <utility>

#include <fmt/format.h>

#include "sim/core/names.hpp"
#include "sim/files/words.hpp"
#include "sim/import/import_file.hpp"
#include "sim/import/shell/tokens.hpp"

namespace stepsim {
namespace {

class ShellParser {
 public:
  ShellParser(std::string_view text, const Position& start) : tokens_(shell_tokens(text, start)), start_(start) {
    tokens_.push_back({"", tokens_.empty() ? start.line : tokens_.back().line, true});
  }

  ShellNode script() {
    ShellNode all = sequence();
    if (!next().text.empty())
      refuse(next().line, fmt::format("this '{}' closes nothing; copy all of the script", next().text));
    return all;
  }

 private:
  using Kind = ShellNode::Kind;

  [[nodiscard]] const ShellToken& next() const { return tokens_[at_]; }
  [[nodiscard]] bool sees(std::initializer_list<std::string_view> texts) const { return is_one_of(next().text, texts); }

  bool take(std::initializer_list<std::string_view> texts) {
    const bool found = sees(texts);
    if (found) ++at_;
    return found;
  }

  void skip_newlines() {
    while (take({"\n"})) continue;
  }

  [[noreturn]] void refuse(int line, std::string_view message) const {
    throw InputError({start_.source, line, 1}, message);
  }

  void expect(std::string_view text, const ShellNode& in) {
    if (!take({text}))
      refuse(in.line, fmt::format("this is never closed by its '{}', so the script may be cut short", text));
  }

  static ShellNode around(Kind kind, ShellNode part) {
    ShellNode node{kind, part.line};
    node.parts.push_back(std::move(part));
    return node;
  }

  ShellNode sequence() {
    ShellNode node{Kind::sequence, next().line};
    while (true) {
      while (take({"\n", ";", "&"})) continue;
      if (sees({"", ")", ";;", ";&", "}", "then", "elif", "else", "fi", "do", "done", "esac"})) return node;
      ShellNode chain = around(Kind::sequence, pipeline());
      while (sees({"&&", "||"})) {
        const std::string& joint = tokens_[at_++].text;
        skip_newlines();
        chain.parts.emplace_back(pipeline()).joint = joint;
      }
      node.parts.push_back(sees({"&"}) ? around(Kind::subshell, std::move(chain)) : std::move(chain));
    }
  }

  ShellNode pipeline() {
    const bool negates = take({"!"});
    ShellNode node = command();
    if (sees({"|", "|&"})) node = around(Kind::subshell, std::move(node));
    while (take({"|", "|&"})) {
      skip_newlines();
      node.parts.push_back(command());
    }
    return negates ? around(Kind::negation, std::move(node)) : std::move(node);
  }

  std::vector<std::string> words() {
    std::vector<std::string> list;
    while (!next().is_operator) list.push_back(tokens_[at_++].text);
    return list;
  }

  ShellNode command() {
    ShellNode node{Kind::command, next().line};
    blaming({start_.source, node.line, 1}, [&] { check_nesting(++depth_); });
    if (!compound(node) && !function(node)) node.words = words();
    // A pasted prompt, as in `(base) me@host:~$ torchrun`, is no subshell.
    if (node.kind == Kind::subshell && !next().is_operator && next().text.find_first_of("<>") > 1 &&
        !sees({"}", "fi", "done"}))
      node = {Kind::command, node.line, words()};
    // What follows a compound command is its redirections.
    while (!next().is_operator && !sees({"}", "then", "elif", "else", "fi", "do", "done", "esac"})) ++at_;
    if (sees({"("})) refuse(next().line, "bash takes no '(' here; put it in quotes");
    --depth_;
    return node;
  }

  bool compound(ShellNode& node) {
    if (sees({"(", "{"})) {
      const bool is_subshell = tokens_[at_++].text == "(";
      node.kind = is_subshell ? Kind::subshell : Kind::sequence;
      node.parts.push_back(sequence());
      expect(is_subshell ? ")" : "}", node);
    } else if (take({"if"})) {
      branches(node);
    } else if (take({"case"})) {
      cases(node);
    } else if (sees({"while", "until"})) {
      const bool negates = tokens_[at_++].text == "until";
      node.kind = Kind::while_loop;
      node.parts.push_back(negates ? around(Kind::negation, sequence()) : sequence());
      node.parts.push_back(loop_body(node));
      node.parts.emplace_back();
    } else if (next().text.starts_with("for((") || sees({"for", "select"})) {
      for_loop(node);
    } else {
      return false;
    }
    return true;
  }

  /// `name() {`, `name () {` or `function name {`.
  bool function(ShellNode& node) {
    const bool has_keyword = take({"function"});
    if (next().is_operator) return false;
    const std::string& name = next().text;
    const bool has_brackets = (name.ends_with("()") && !contains(name, "=")) || tokens_[at_ + 1].text == "()";
    if (!has_keyword && !has_brackets) return false;
    node.kind = Kind::function;
    node.words = {name.substr(0, name.find('('))};
    ++at_;
    take({"()"});
    skip_newlines();
    node.parts.push_back(command());
    return true;
  }

  void branches(ShellNode& node) {
    node.kind = Kind::branches;
    do {
      node.parts.push_back(sequence());
      expect("then", node);
      node.parts.push_back(sequence());
    } while (take({"elif"}));
    if (take({"else"})) node.parts.push_back(sequence());
    expect("fi", node);
  }

  void cases(ShellNode& node) {
    node.kind = Kind::cases;
    node.words = {next().is_operator ? "" : tokens_[at_++].text};
    skip_newlines();
    expect("in", node);
    std::string joint;
    for (skip_newlines(); !sees({"esac", ""}); skip_newlines()) {
      take({"("});
      std::vector<std::string> patterns;
      while (!next().is_operator) {
        patterns.push_back(tokens_[at_++].text);
        take({"|"});
      }
      expect(")", node);
      ShellNode& arm = node.parts.emplace_back(sequence());
      arm.words = std::move(patterns);
      arm.joint = std::exchange(joint, next().text);
      if (take({";;"}) && sees({"&"})) refuse(next().line, "';;&' is not followed; repeat the commands in each arm");
      take({";&"});
    }
    expect("esac", node);
  }

  ShellNode loop_body(const ShellNode& loop) {
    while (take({"\n", ";"})) continue;
    expect("do", loop);
    ShellNode body = sequence();
    expect("done", loop);
    return body;
  }

  void for_loop(ShellNode& node) {
    const bool asks_user = sees({"select"});
    take({"for", "select"});
    const std::string name = next().is_operator ? "" : tokens_[at_++].text;
    if (const std::size_t open = name.find("(("); open != std::string::npos)
      return counting_loop(node, name.substr(open));
    node.kind = Kind::list_loop;
    skip_newlines();
    node.words = take({"in"}) ? words() : std::vector<std::string>{"\"$@\""};
    if (asks_user) node.words = {"$(read)"};
    node.words.insert(node.words.begin(), name);
    node.parts.push_back(loop_body(node));
  }

  /// `for ((start; condition; step))` is its start and then a `while`.
  void counting_loop(ShellNode& node, std::string_view heading) {
    const Words clauses = split(heading.substr(2, heading.size() - 4), ';');
    if (clauses.size() != 3) refuse(node.line, "this loop needs three clauses, as in ((i = 0; i < 8; i++))");
    const auto clause = [&](int index) {
      return ShellNode{
          Kind::command, node.line, {fmt::format("(({}))", trimmed(clauses[index]).empty() ? "1" : clauses[index])}};
    };
    ShellNode loop = around(Kind::while_loop, clause(1));
    loop.parts.push_back(loop_body(node));
    loop.parts.push_back(clause(2));
    node.kind = Kind::sequence;
    node.parts.push_back(clause(0));
    node.parts.push_back(std::move(loop));
  }

  std::vector<ShellToken> tokens_;  ///< The last is an empty operator.
  Position start_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

ShellNode parse_shell(std::string_view text, const Position& start) {
  return ShellParser(text, start).script();
}

}  // namespace stepsim
