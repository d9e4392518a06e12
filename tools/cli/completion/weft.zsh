#compdef weft
# Completion of weft for zsh. The program chooses the candidates, and zsh lists any files.
_weft() {
  local program=${${(Q)words[1]}/#\~\//$HOME/} line="${words[1,CURRENT-1]} $QIPREFIX$PREFIX"
  local -a reply=("${(@f)$("$program" __complete "$line" 2>/dev/null)}")
  local -a described=("${(@)${(@)reply[3,-1]//:/\\:}/$'\t'/:}")
  local -a unfinished=("${(@M)described:#[^:]#[.=](|:*)}")
  local -a finished=("${(@)described:|unfinished}")
  compset -p ${#reply[2]}
  case $reply[1] in
    files) _files ;;
    folders) _files -/ ;;
    scenarios) _files -g '*.toml(-.)' ;;
    words) _describe weft finished -- unfinished -S '' ;;
  esac
}
# zsh either loads this file from its fpath to complete a word, or the user has sourced it.
if [[ $funcstack[1] == _weft ]]; then _weft; else compdef _weft weft; fi
