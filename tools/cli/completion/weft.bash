# Completion of weft for bash. The program chooses the candidates, and bash lists any files.
_weft() {
  local reply
  mapfile -t reply < <("${1/#\~\//$HOME/}" __complete "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
  COMPREPLY=()
  case ${reply[0]-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    scenarios)
      compopt -o filenames -o plusdirs
      mapfile -t COMPREPLY < <(compgen -f -X '!*.toml' -- "$2")
      ;;
    words)
      COMPREPLY=("${reply[@]:1}")
      [[ ${COMPREPLY[0]-} != *[.=] ]] || compopt -o nospace
      ;;
  esac
}
complete -F _weft weft
