# Completion of weft for fish. The program chooses the candidates, and fish lists any files.
function __weft_complete
    set -l program (string replace -r '^~/' $HOME/ -- (commandline -opc)[1])
    type -q -- $program; or return
    set -l reply ($program __complete (commandline -pc | string collect) 2>/dev/null)
    set -l path (commandline -tc | string sub -s (math (string length -- "$reply[2]") + 1))
    set -l paths (complete -C "__weft_has_no_completion $path")
    switch "$reply[1]"
        case files
            string join \n -- $reply[2]$paths
        case folders
            string match -er -- '/$' $reply[2]$paths
        case scenarios
            string match -er -- '(?:/|\.toml)$' $reply[2]$paths
        case words
            string join \n -- $reply[2]$reply[3..]
    end
end
complete -c weft -f -a '(__weft_complete)'
