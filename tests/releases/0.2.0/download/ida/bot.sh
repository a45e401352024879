# Plays the first legal move.
while read -r line; do
    case $line in
        *'"type":"start"'*) echo '{"ready": true}' ;;
        *'"type":"act"'*) rest=${line#*'"legal":["'}; echo "{\"move\": \"${rest%%\"*}\"}" ;;
        *) exit ;;
    esac
done
