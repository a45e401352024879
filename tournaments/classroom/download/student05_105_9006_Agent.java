import java.util.Scanner;

/** Takes one counter at a time. docs/engines.md describes the protocol. */
public class Agent {
    public static void main(String[] arguments) {
        Scanner in = new Scanner(System.in);
        while (in.hasNextLine()) {
            String line = in.nextLine();
            if (line.contains("\"type\":\"start\"")) System.out.println("{\"ready\": true}");
            else if (line.contains("\"type\":\"act\"")) System.out.println("{\"move\": \"1\"}");
            else break;
        }
    }
}
